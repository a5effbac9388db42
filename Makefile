# The front door to CMake and the test tools. Everything is built under $(BUILD).
BUILD ?= build
PREFIX ?= /usr/local
PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
VENV ?= build/venv
CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy

MAKEFLAGS += --no-print-directory
ATTENTION = $(BUILD)/bin/cubevec run examples/a2/lookahead_attention.c
C_FILES = $(shell find include src frontends examples tests bench -name '*.[ch]')
NEON_FILES = $(wildcard src/compute/neon/*.c)
ASCENDC_FILES = $(shell find examples bench -name '*.asc')
TIDY_CXX = $(CLANG_TIDY) --quiet --config-file=frontends/ascendc/.clang-tidy
OWN_SUITES = ascendc python installed tile checks/mutation
INSTALLED = $(abspath $(BUILD))/installed
SITE_PACKAGES = -c "import sysconfig; print(sysconfig.get_path('platlib'))"
PYTEST = CUBEVEC_BUILD=$(abspath $(BUILD)) $(VENV)/bin/python -m pytest

.PHONY: all develop run install test test-engine test-ascendc test-python test-installed test-all
.PHONY: test-mutation test-sanitizers soak lint lint-c lint-python format bench accuracy clean

all:
	@cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD) -j $(JOBS) -- -s

develop:
	@$(MAKE) all CMAKE_FLAGS="-DCUBEVEC_DEVELOP=ON $(CMAKE_FLAGS)"

run: all
	$(ATTENTION) 1 1 256 512
	$(ATTENTION) 2 3 512 384
	$(ATTENTION) 1 3 2048 4096

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

# Each list of Python tools goes into one virtual environment when it is first needed.
$(VENV)/%.installed: requirements/%.txt
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

test: test-engine test-ascendc test-python test-mutation

test-engine: develop $(VENV)/test.installed
	cd $(BUILD) && ctest --output-on-failure -j $(JOBS)
	$(PYTEST) -n $(JOBS) -m "not (torch or packaging or soak)" $(OWN_SUITES:%=--ignore tests/%)

# By file, so that each of these programs is compiled once.
test-ascendc: develop $(VENV)/test.installed
	$(PYTHON_ENV) $(PYTEST) -n $(JOBS) --dist loadfile tests/ascendc

test-python: develop $(VENV)/test.installed
	$(PYTHON_ENV) $(PYTEST) -n $(JOBS) -m "not (torch or packaging)" tests/python

test-mutation: develop $(VENV)/test.installed
	$(PYTHON_ENV) $(PYTEST) -n $(JOBS) tests/checks/mutation

# Every random program and every mutant, of which `make test` runs a share.
soak: develop $(VENV)/test.installed
	$(PYTEST) -n $(JOBS) -p tests.tally -m soak tests/checks tests/ascendc/test_host_programs.py

# As a user has it: from pip, in a new environment. That borrows PyTorch and the test tools, which
# take minutes to install.
test-installed: $(VENV)/test.installed $(VENV)/torch.installed $(VENV)/tilelang.installed
	$(PYTHON) -m venv --clear --without-pip $(INSTALLED)
	$(VENV)/bin/python $(SITE_PACKAGES) > "$$($(INSTALLED)/bin/python $(SITE_PACKAGES))/borrowed.pth"
	$(INSTALLED)/bin/python -m pip install --quiet --disable-pip-version-check --ignore-installed pytest
	$(INSTALLED)/bin/python -m pip install --quiet --disable-pip-version-check '.[tilelang]'
	CUBEVEC_BUILD=installed $(INSTALLED)/bin/python -m pytest -p no:cubevec -n $(JOBS) \
	    tests/installed tests/command/test_docs.py tests/tile

test-all: test test-installed
	$(PYTEST) -n $(JOBS) --dist loadfile -m "torch or packaging" --ignore tests/installed \
	    --ignore tests/command/test_docs.py --ignore tests/tile

# The engine for AArch64 under qemu: its C tests, and the same output bits as on this machine.
.PHONY: test-arm
test-arm: develop
	$(MAKE) develop BUILD=$(BUILD)/arm CMAKE_FLAGS="$(CMAKE_FLAGS) --log-level=ERROR \
	    -DCMAKE_TOOLCHAIN_FILE=cmake/aarch64.cmake -DCMAKE_DISABLE_FIND_PACKAGE_Python=ON \
	    -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O2 -DCUBEVEC_HOST_BUILD=$(abspath $(BUILD))"
	cd $(BUILD)/arm && ctest --output-on-failure -j $(JOBS)

# Python is not built with ASan, so its runtime must be loaded first, and Python's own leaks ignored.
test-sanitizers:
	$(MAKE) test BUILD=$(BUILD)/asan CMAKE_FLAGS="$(CMAKE_FLAGS) -DCUBEVEC_SANITIZE=address,undefined" \
	    PYTHON_ENV="LD_PRELOAD=$$($(CC) -print-file-name=libasan.so) ASAN_OPTIONS=detect_leaks=0"
	$(MAKE) test-engine BUILD=$(BUILD)/tsan CMAKE_FLAGS="$(CMAKE_FLAGS) -DCUBEVEC_SANITIZE=thread" \
	    OWN_SUITES="$(OWN_SUITES) isa registers"

lint: lint-c lint-python

lint-c: develop
	$(CLANG_FORMAT) --dry-run --Werror $(C_FILES) $(ASCENDC_FILES) tests/ascendc/headers.cpp
	echo $(filter-out $(NEON_FILES),$(filter %.c,$(C_FILES))) | \
	    xargs -n 1 -P $(JOBS) $(CLANG_TIDY) --quiet -p $(BUILD) \
	    --extra-arg-before=-Wno-ignored-optimization-argument
	$(CLANG_TIDY) --quiet $(NEON_FILES) -- --target=aarch64-linux-gnu -std=gnu11 -Iinclude -Isrc \
	    -D_GNU_SOURCE -DCUBEVEC_NEON
	$(TIDY_CXX) tests/ascendc/headers.cpp -- -std=gnu++17 -Iinclude -Ifrontends/ascendc/include \
	    -D__NPU_ARCH__=3510 -DCUBEVEC_CHIP='"a5"' -DCUBEVEC_REWRITER -include ascendc/prelude.h
	for source in $(ASCENDC_FILES); do \
	    CXX=clang++ $(BUILD)/bin/cubevec cc -E $$source -o $(BUILD)/lint.cpp \
	        $$(grep -q simt_api $$source && echo --npu-arch=dav-3510) && \
	    $(TIDY_CXX) $(BUILD)/lint.cpp -- -std=gnu++17 -Wno-narrowing || exit; \
	done

lint-python: $(VENV)/test.installed $(VENV)/lint.installed
	$(VENV)/bin/ruff format --check --quiet
	$(VENV)/bin/ruff check --quiet
	$(VENV)/bin/mypy

format: $(VENV)/lint.installed
	$(CLANG_FORMAT) -i $(C_FILES) $(ASCENDC_FILES)
	$(VENV)/bin/ruff format --quiet

bench: develop $(VENV)/test.installed $(VENV)/torch.installed $(VENV)/tilelang.installed
	$(VENV)/bin/python bench/bench.py $(BUILD)

accuracy: develop
	@$(PYTHON) bench/chips/accuracy.py $(BUILD)

clean:
	rm -rf $(BUILD)
