---
# Put the collection's tarball beside this file, then: ansible-builder build --tag cloudnet-failover
version: 3

images:
  base_image:
    name: fedora:45

dependencies:
  python_interpreter:
    package_system: python3
    python_path: /usr/bin/python3.15
  ansible_core:
    package_pip: ansible-core>=2.22.1
  ansible_runner:
    package_pip: ansible-runner
  system:
    - openssh-clients
  # The collection names its own Python libraries.
  galaxy:
    collections:
      - name: collections/cloudnet-failover-2.0.0.tar.gz
        type: file

additional_build_files:
  - src: cloudnet-failover-2.0.0.tar.gz
    dest: collections
