#!/usr/bin/env bash
# Runs Ansible's own checks, which need a real copy of the collection under ansible_collections/.
set -euo pipefail
exec </dev/null

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
collection=ansible_collections/cloudnet/failover
mkdir -p "$root/$collection"
git ls-files -z --cached --others --exclude-standard |
    tar -c --null --files-from=- --ignore-failed-read | tar -x -C "$root/$collection"
cd "$root/$collection"
export ANSIBLE_COLLECTIONS_PATH=$root PYTHONPATH=$root PYTHONWARNINGS="ignore:DSA is deprecated"

if [ "$1" = lint ]; then
    ansible-lint --profile production --offline --strict -q
    exit
fi

# The other sanity tests download their requirements.
offline=(action-plugin-docs compile empty-init ignores line-endings no-assert no-get-exception no-illegal-filenames
    no-smart-quotes replace-urlopen shebang symlinks use-argspec-type-path use-compat-six)
version=$(python -c 'import sys; print("%d.%d" % sys.version_info[:2])')
ansible-test sanity --local --python "$version" "${offline[@]/#/--test=}" >sanity.log 2>&1 || { cat sanity.log; exit 1; }

validator=$(python -c 'import ansible_test; print(ansible_test.__path__[0])')/_util/controller/sanity/validate-modules
python "$validator/validate.py" --arg-spec --collection $collection \
    --collection-version "$(sed -n 's/^version: //p' galaxy.yml)" plugins/modules/*.py

antsibull-docs lint-collection-docs --plugin-docs --skip-rstcheck --validate-collection-refs=self .
antsibull-changelog lint-changelog-yaml changelogs/changelog.yaml
echo "Sanity tests, validate-modules and the documentation lint pass."
