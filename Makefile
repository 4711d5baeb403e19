PYTHON ?= python3
MEMBER_PYTHON ?= $(firstword $(wildcard $(shell pyenv root 2>/dev/null)/versions/3.10.*/bin/python) python3.10)
RHEL_9_PYTHON ?= $(firstword $(wildcard $(shell pyenv root 2>/dev/null)/versions/3.9.*/bin/python) python3.9)
BIN := $(CURDIR)/.venv/bin
# Ansible finds a collection only under ansible_collections/NAMESPACE/NAME.
LINK := .cache/ansible_collections/cloudnet/failover
PYTEST := -m pytest --numprocesses=auto --dist=loadfile --quiet
# A lab mostly waits, so there are more workers than cores.
LAB_WORKERS ?= 6

export PYTHONPATH := $(CURDIR)/.cache
export PIP_DISABLE_PIP_VERSION_CHECK := 1

# $(call venv,PYTHON,PIP ARGUMENTS) makes the virtual environment that holds the target.
venv = @echo "Setting up $(@D)" && $1 -m venv $(@D) && $(@D)/bin/pip install --quiet $2 && touch $@

.PHONY: demo test lint lint-python lint-ansible test-member-python test-long lab chaos bench bench-failover bench-dns-failover live-test generate dist

demo: .cache/demo/ready | $(LINK)
	@.cache/demo/bin/python -m demo

test: lint
	$(BIN)/python $(PYTEST)

lint: .venv/ready | $(LINK)
	@$(MAKE) --no-print-directory --jobs=2 lint-python lint-ansible

lint-python:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(BIN):$$PATH" tools/run_sanity.sh sanity

lint-ansible:
	PATH="$(BIN):$$PATH" tools/run_sanity.sh lint

# Only ansible.module_utils is imported from the virtual environment, so this also shows that libraries are optional.
test-member-python: .venv/ready | $(LINK)
	mkdir -p .cache/member-python && ln -sfn $(CURDIR)/.venv/lib/python*/site-packages/ansible .cache/member-python/
	PYTHONPATH=$(PYTHONPATH):.cache/member-python $(MEMBER_PYTHON) -S tools/check_member_python.py
	# On RHEL 9, these two modules run before Python 3.12 is installed or selected.
	PYTHONPATH=$(PYTHONPATH):.cache/member-python $(RHEL_9_PYTHON) -S -c \
		"from ansible_collections.cloudnet.failover.plugins.modules import internal_inspect_member, internal_install_member"

test-long: .venv/ready | $(LINK)
	PROPERTY_TESTS=long $(BIN)/python $(PYTEST) -m hypothesis

lab: .venv/ready .cache/lab/ready | $(LINK)
	$(BIN)/python -m pytest --verbose --numprocesses=$(LAB_WORKERS) --dist=loadfile tests/lab

chaos: .venv/ready .cache/lab/ready | $(LINK)
	@$(BIN)/python -m tools.chaos $(OPTIONS)

bench: .venv/ready .cache/peers/ready $(if $(filter hosts,$(or $(SUITES),hosts)),.cache/lab/ready) | $(LINK)
	@$(BIN)/python -m tools.benchmarks $(SUITES)

bench-failover: .venv/ready .cache/lab/ready | $(LINK)
	@$(BIN)/python -m tools.benchmarks.failover

bench-dns-failover: .venv/ready | $(LINK)
	@$(BIN)/python -m tools.benchmarks.dns_failover

live-test: .venv/ready | $(LINK)
	@$(BIN)/python -m tools.live

generate: .venv/ready
	$(BIN)/python -m tools.generate_action_plugins
	$(BIN)/python -m tools.generate_role_reference

dist: .cache/demo/ready
	.cache/demo/bin/ansible-galaxy collection build --force </dev/null

$(LINK):
	@mkdir -p $(@D) && ln -s ../../.. $@

.venv/ready: requirements-dev.txt requirements.txt
	$(call venv,$(PYTHON),-r $<)

.cache/demo/ready: requirements.txt
	$(call venv,$(PYTHON),'ansible-core>=2.22.1' -r $<)

.cache/peers/ready: tools/benchmarks/requirements.txt
	$(call venv,$(PYTHON),-r $<)

.cache/lab/ready: .cache/lab/bookworm.ready .cache/lab/trixie.ready
	@touch $@

.cache/lab/%.ready: tests/lab/build_image.sh | .venv/ready
	@echo "Building $(basename $@)" && mkdir -p $(@D)
	@$< $* $(CURDIR)/$(basename $@) $(BIN)/pip >$(basename $@).log 2>&1 || { tail -n 30 $(basename $@).log; exit 1; }
	@touch $@
