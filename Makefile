# make        sets up what is missing and builds build/fac
# make demo   the same, then trains cheetah-run
# make test   the same, then every test; `make test-long` runs those that take minutes, or root
# make dist   build/fac-*.tar.gz, which runs anywhere; `make install PREFIX=DIR` installs the same files
# make wheel  build/fac-*.whl, for pip: the same files, and the Python module
# make video  sets up ffmpeg and a software OpenGL, for `fac eval --video`
# make lint   the formatters' and linters' checks; `make format` applies the formatters
# make docs   rewrites docs/all-settings.md from the settings' declarations
# make bench  times the update beside JAX and PyTorch; `make bench-tasks` times the tasks beside EnvPool
# make race   times fac and other trainers from launch to a set return
export PATH := $(PATH):$(CURDIR)/.deps/env/bin
VENV := .deps/venv/bin
BUILD := $(MAKE) --no-print-directory -f deploy/build.mk -j$(shell nproc)

.PHONY: all demo video test lint format docs bench clean
.NOTPARALLEL:

all: .deps/build.done
	@$(BUILD) product

demo: all
	@run=runs/demo-$$(date +%Y%m%d-%H%M%S) && set -x && \
	build/fac train cheetah-run --out $$run && build/fac eval $$run

VERSION := $(shell cut -s -d'"' -f2 common/version.h)
TREE := build/fac-$(VERSION)
PREFIX ?= /usr/local

.PHONY: tree dist wheel install test-long
tree: .deps/build.done .deps/sysroot.done
	@$(BUILD) product VARIANT=dist
	@$(VENV)/python deploy/bundle.py build/dist $(TREE)

# The top README is the tarball's alone: an installation's prefix is shared with other programs.
dist: tree
	tar --create --gzip --owner=0 --group=0 --file $(TREE)-linux-x86_64.tar.gz -C build $(notdir $(TREE)) \
	    -C "$(CURDIR)/deploy" --transform 's,^tarball.txt$$,$(notdir $(TREE))/README,' tarball.txt

wheel: .deps/build.done
	$(VENV)/python -m pip --disable-pip-version-check wheel --no-deps --wheel-dir build .

# A program that is running keeps its old files.
install: tree
	mkdir -p "$(DESTDIR)$(PREFIX)"
	cp -R --remove-destination $(TREE)/* "$(DESTDIR)$(PREFIX)"

video: all .deps/video.done

test: video .deps/test.done
	@$(BUILD) tests
	@$(BUILD) tests VARIANT=asan
	@$(BUILD) tests VARIANT=tsan
	@$(VENV)/python -m pytest --numprocesses=auto --dist=worksteal $(ARGS)

test-long: all .deps/test.done
	$(VENV)/python -m pytest --capture=no tests/long $(ARGS)

C_FILES = $(shell find . \( -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' \) -not -path './.*' -not -path './build/*' -not -path './runs/*')

lint: all .deps/lint.done .deps/test.done
	@$(VENV)/clang-format --dry-run --Werror $(C_FILES)
	@$(BUILD) tidy
	$(VENV)/ruff format --check
	$(VENV)/ruff check
	$(VENV)/mypy
	$(VENV)/shellcheck .ci/run deploy/*.sh deploy/slurm/* examples/*/*.sh

format: .deps/lint.done
	@$(VENV)/clang-format -i $(C_FILES)
	$(VENV)/ruff format

docs: all
	build/fac settings --markdown > docs/all-settings.md

bench: all .deps/bench.done
	$(VENV)/python -m bench.update $(ARGS)

.PHONY: race
race: all .deps/test.done .deps/race.done
	$(VENV)/python -m bench.race $(ARGS)

.PHONY: bench-task-file
bench-task-file: all
	@$(BUILD) build/bin/bench-task-file
	build/bin/bench-task-file $(or $(ARGS),examples/menagerie/go1.yaml)

.PHONY: bench-tasks
bench-tasks: all .deps/envpool.done
	.deps/envpool/bin/python -m bench.tasks $(ARGS)

.deps/envpool.done: deploy/requirements/envpool.txt .deps/build.done
	$(VENV)/python -m venv .deps/envpool
	.deps/envpool/bin/python -m pip --quiet --disable-pip-version-check install -r $<
	@touch $@

clean:
	rm -rf build

.deps/build.done: $(patsubst %,deploy/requirements/%.txt,build conda debian openblas)
	@deploy/setup.sh build
	@touch $@

.deps/video.done .deps/sysroot.done: .deps/%.done: .deps/build.done
	@deploy/setup.sh $*
	@touch $@

.deps/%.done: deploy/requirements/%.txt .deps/build.done
	@deploy/setup.sh python $*
	@touch $@
