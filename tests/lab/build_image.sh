#!/usr/bin/env bash
# Usage: build_image.sh SUITE IMAGE_DIRECTORY PIP
# Builds the root file system of a lab host. Hosts have no Internet access, so it contains a package repository.
set -euo pipefail
suite=$1 image=$2 pip=$3
repository=/opt/packages

# Every service in these packages starts disabled, except sshd.
installed=(
    apt-utils ca-certificates conntrack dbus firewalld frr frr-pythontools iproute2 iptables keepalived nftables
    openssh-server procps prometheus-node-exporter python3-apt python3-venv sudo systemd systemd-sysv ufw
)
installable=(frr keepalived)
# Release 1.1.0 installs these on GCE members.
wheels=(google-auth netaddr requests)

run_in_image() {
    chroot "$image" env DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8 "$@"
}

bootstrap() {
    local mirror
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    rm -rf --one-file-system "$image"
    debootstrap --variant=minbase "$suite" "$image" "$mirror"
}

install_packages() {
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$image/usr/sbin/policy-rc.d"
    printf 'force-unsafe-io\npath-exclude=/usr/share/doc/*\n' >"$image/etc/dpkg/dpkg.cfg.d/lab"
    echo 'APT::Install-Recommends "false";' >"$image/etc/apt/apt.conf.d/lab"
    cp /etc/hosts "$image/etc/hosts"
    run_in_image apt-get update -qq
    run_in_image apt-get install -y -qq "${installed[@]}"
    run_in_image apt-get clean
    rm "$image/usr/sbin/policy-rc.d"
}

build_repository() {
    local python_version
    mkdir -p "$image$repository"
    run_in_image apt-get install -y -qq --reinstall --download-only "${installable[@]}"
    mv "$image"/var/cache/apt/archives/*.deb "$image$repository"
    run_in_image env --chdir="$repository" apt-ftparchive packages . >"$image$repository/Packages"
    echo "deb [trusted=yes] file:$repository ./" >"$image/etc/apt/sources.list"
    rm -rf "$image"/var/lib/apt/lists/*

    python_version=$(run_in_image python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    "$pip" download --quiet --only-binary=:all: --python-version="$python_version" \
        --dest "$image$repository" "${wheels[@]}"
    printf '[global]\nno-index = true\nfind-links = %s\n' "$repository" >"$image/etc/pip.conf"
}

configure_system() {
    run_in_image useradd --create-home --password '*' admin
    echo 'admin ALL=(ALL) NOPASSWD: ALL' | install --mode=440 /dev/stdin "$image/etc/sudoers.d/admin"
    rm -rf "$image"/etc/systemd/system/* "$image"/etc/rc?.d/* "$image/etc/resolv.conf"
    run_in_image systemctl enable ssh
    # These units only slow the boot down.
    run_in_image systemctl mask console-getty.service getty.target ldconfig.service systemd-logind.service
    # Without logind, pam_systemd logs an error for each login.
    sed -i /pam_systemd/d "$image/etc/pam.d/common-session"
    : >"$image/etc/machine-id"
}

bootstrap
install_packages
build_repository
configure_system
