# Compiles and links. The top Makefile runs it once set-up is done; libraries come from pkg-config alone.
VARIANT ?= release
OUT := $(if $(filter release,$(VARIANT)),build,build/$(VARIANT))
GENERATED := build/generated

# A conda environment's own tools go with its libraries. Its paths stay relative, since the checkout's may have spaces.
CONDA_BIN := $(if $(wildcard .deps/env),.deps/env/bin/)
# Set-up installs a GCC there only if the system's is too old.
ifeq ($(origin CC),default)
CC := $(or $(wildcard .deps/env/bin/gcc),cc)
endif
PROTOC := $(CONDA_BIN)protoc $(if $(CONDA_BIN),--plugin=$(CONDA_BIN)protoc-gen-c)
PKG_CONFIG := PKG_CONFIG_PATH=.deps/lib/pkgconfig:.deps/env/lib/pkgconfig \
	$(if $(CONDA_BIN),$(CONDA_BIN)pkg-config.bin --define-prefix,pkg-config)
PACKAGES := mujoco openblas dnnl libzmq libprotobuf-c jansson yaml-0.1 libxxhash libisal
# A module is a folder that becomes lib/fac/NAME.so, and is loaded by the commands that need its libraries.
MODULES := $(wildcard report/cairo export/hdf5 python/binding)
# The GPU's module is built where there is nvcc. NVCC= leaves it out.
NVCC ?= $(shell command -v nvcc || command -v /usr/local/cuda/bin/nvcc)
CUDA_ARCHS ?= 80 90
NVIDIA := learner/compute/cuda/nvidia
PACKAGES_cairo := cairo-ft
PACKAGES_hdf5 := hdf5

CFLAGS ?= -O2 -g
# mjsan.h is for a MuJoCo that was itself built with the sanitizer, and by Clang.
SANITIZE_asan := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer \
	-DMUJOCO_INCLUDE_MJSAN_H_
SANITIZE_tsan := -fsanitize=thread
SANITIZE_fuzz := $(SANITIZE_asan) -fsanitize=fuzzer-no-link
# No contraction into FMA behind the source's back: the tasks must round as NumPy does.
LANGUAGE := -std=c23 -D_GNU_SOURCE -ffp-contract=off -fno-math-errno -pthread -Wall -Wextra -Wshadow -Werror \
	-I. -isystem $(GENERATED) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) $(PACKAGES_cairo) $(PACKAGES_hdf5)))
COMPILE = $(CC) $(LANGUAGE) -fPIC -fno-semantic-interposition $(CFLAGS) $(SANITIZE_$(VARIANT)) -MMD -MP -c $< -o $@
# RPATH, not RUNPATH: the libraries' own dependencies must come from the same place.
RPATH := "$(CURDIR)/.deps/lib:$(CURDIR)/.deps/env/lib"

# The dist variant finds them beside itself, where bundle.py puts them. With conda it is built for an old glibc.
ifeq ($(VARIANT),dist)
RPATH := '$$ORIGIN/../lib/fac/deps:$$ORIGIN/deps'
SYSROOT := $(wildcard .deps/sysroot/*/sysroot)
CFLAGS := $(filter-out -g,$(CFLAGS)) $(if $(SYSROOT),--sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib64)
LDFLAGS += -Wl,-rpath-link,.deps/lib:.deps/env/lib$(SYSROOT:%=:%/lib64) $(SYSROOT:%=-L%/usr/lib64)
endif
LIBRARIES := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm -ldl -Wl,--disable-new-dtags -Wl,-rpath,$(RPATH)
LINK = $(CC) $(CFLAGS) $(SANITIZE_$(VARIANT)) $(LDFLAGS) -pthread $(filter %.o %.a,$^) $(LIBRARIES) -o $@

# The kernels are compiled once for each instruction set.
ISAS := avx512 avx2 portable
ISA_avx512 := -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512bf16 -mfma
ISA_avx2 := -mavx2 -mfma
KERNELS := $(wildcard learner/compute/cpu/kernels/*.c)
MODULE_SOURCES := $(wildcard $(MODULES:%=%/*.c))
FOLDERS := $(wildcard actor common export learner proto report)
SOURCES := $(filter-out $(KERNELS) $(MODULE_SOURCES) $(NVIDIA)/%,$(shell find $(FOLDERS) -name '*.c' | sort))
MESSAGES := $(patsubst proto/%.proto,$(GENERATED)/%.pb-c.c,$(wildcard proto/*.proto))
CLI := $(shell find cli -name '*.c' | sort)
TEST_SOURCES := $(wildcard tests/*/*.c bench/*.c)
objects = $(patsubst %.c,$(OUT)/obj/%.o,$(1))

.PHONY: product tests tidy
.SECONDARY:
.DELETE_ON_ERROR:
$(V).SILENT:

# build/ is laid out as an installation is: the program finds the task models in ../share/fac.
product: $(OUT)/fac $(patsubst %,$(OUT)/lib/fac/%.so,$(notdir $(MODULES)))

$(OUT)/fac: $(OUT)/bin/fac
	ln -sfn bin/fac $@

$(OUT)/share:
	mkdir -p $(@D)
	ln -sfnr .deps/share $@

$(OUT)/bin/fac: $(call objects,$(CLI)) $(OUT)/libfac.a | $(OUT)/share
	echo "link $@"
	mkdir -p $(@D)
	$(LINK)

# For a task in Python, lib/fac/python/fac/_host.py runs the program as this library.
product: $(OUT)/lib/libfac.so $(OUT)/include $(patsubst %,$(OUT)/lib/fac/%,$(wildcard python/fac/*.py python/fac/py.typed))

$(OUT)/include:
	mkdir -p $(@D)
	ln -sfnr include $@

$(OUT)/lib/libfac.so: $(call objects,$(CLI)) $(OUT)/libfac.a
	mkdir -p $(@D)
	$(LINK) -shared -Wl,-Bsymbolic -Wl,--no-undefined

$(OUT)/lib/fac/python/%: python/%
	mkdir -p $(@D)
	cp $< $@

$(OUT)/lib/fac/binding.so: LDFLAGS += -Wl,--as-needed

define module_rule
$(OUT)/lib/fac/$(notdir $(1)).so: $(call objects,$(wildcard $(1)/*.c)) $(OUT)/libfac.a
	mkdir -p $$(@D)
	$$(LINK) -shared -Wl,-Bsymbolic -Wl,--no-undefined \
		$(foreach package,$(PACKAGES_$(notdir $(1))),$(shell $(PKG_CONFIG) --libs $(package)))
endef
$(foreach module,$(MODULES),$(eval $(call module_rule,$(module))))

# A toolkit that is too old, lacks cuBLASLt or refuses the host's compiler must not cost the user the rest.
ifneq ($(and $(NVCC),$(filter release dist,$(VARIANT))),)
NVCC_WORKS := $(shell $(NVCC) -I. -E -include cublasLt.h $(NVCCFLAGS) $(NVIDIA)/launch.cu >/dev/null && echo yes)
$(if $(NVCC_WORKS),,$(info $(NVCC) cannot build the GPU's module, so fac will train on the CPU only))
endif

ifdef NVCC_WORKS
# nvcc knows where the toolkit's headers and libraries are.
NVCC_SAYS := $(subst ",,$(shell $(NVCC) --dryrun -c $(NVIDIA)/launch.cu 2>&1 | grep -E '^.. (INCLUDES|LIBRARIES)='))
CUDA_HEADERS := $(patsubst -I%,-isystem %,$(filter -I%,$(subst =, ,$(NVCC_SAYS))))
CUDA_FOLDERS := $(filter-out %/stubs,$(filter -L%,$(NVCC_SAYS)))
NVIDIA_SOURCES := $(wildcard $(NVIDIA)/*.c)
product: $(OUT)/lib/fac/cuda.so

$(call objects,$(NVIDIA_SOURCES)): LANGUAGE += $(CUDA_HEADERS)

# The newest architecture's PTX serves all later GPUs. The host's part needs no C++ library.
build/obj/launch.o: $(NVIDIA)/launch.cu deploy/build.mk
	mkdir -p $(@D)
	$(NVCC) -I. -std=c++20 -O2 --Werror all-warnings -MMD -MP -c $< -o $@ $(NVCCFLAGS) \
		$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
		-gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS)) \
		-Xcompiler -fPIC,-fno-exceptions,-fno-threadsafe-statics,-Wall,-Wextra,-Werror

$(OUT)/lib/fac/cuda.so: $(call objects,$(NVIDIA_SOURCES)) build/obj/launch.o $(OUT)/libfac.a
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread $^ $(CUDA_FOLDERS) $(CUDA_FOLDERS:-L%=-Wl,-rpath,%) \
		-lcudart_static -lcublasLt -ldl -lrt -Wl,-Bsymbolic -Wl,--no-undefined -o $@
endif

$(OUT)/libfac.a: $(call objects,$(SOURCES) $(MESSAGES)) \
		$(foreach isa,$(ISAS),$(KERNELS:%.c=$(OUT)/obj/%.$(isa).o))
	rm -f $@
	$(AR) qcs $@ $^

$(OUT)/obj/%.o: %.c deploy/build.mk .deps/build.done | $(MESSAGES)
	mkdir -p $(@D)
	$(COMPILE)

define kernel_rule
$(OUT)/obj/%.$(1).o: %.c deploy/build.mk .deps/build.done
	mkdir -p $$(@D)
	$$(COMPILE) -ffp-contract=fast -DISA_NAME=$(1) $(ISA_$(1))
endef
$(foreach isa,$(ISAS),$(eval $(call kernel_rule,$(isa))))

$(GENERATED)/%.pb-c.c: proto/%.proto deploy/build.mk .deps/build.done
	mkdir -p $(@D)
	$(PROTOC) --proto_path=proto --c_out=$(@D) --descriptor_set_out=$(@D)/$*.descriptors $<

# fac-toy is fac with the tests' own environments in place of the task catalogue.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(OUT)/bin/%,$(wildcard tests/unit/test_*.c))
tests: product $(UNIT_TESTS) $(OUT)/bin/fac-toy $(OUT)/bin/agent-driver $(OUT)/bin/task-driver \
	build/lib/disk-faults.so $(OUT)/bin/bench-task-file

$(OUT)/bin/test_%: LIBRARIES += $(shell $(PKG_CONFIG) --libs cmocka)
$(OUT)/bin/test_%: $(call objects,tests/unit/test_%.c tests/support/unit.c tests/support/toy_tasks.c) \
		$(OUT)/libfac.a | $(OUT)/bin/fac
	$(LINK)

$(OUT)/bin/fac-toy: $(call objects,$(CLI) tests/support/toy_tasks.c) $(OUT)/libfac.a | $(OUT)/bin/fac
	$(LINK)

# These three have a simulated GPU in place of the real one.
SIMULATED := $(call objects,tests/support/simulated_gpu.c tests/support/simulated_block.c)
ifeq ($(VARIANT),release)
tests: $(addprefix build/simulated/bin/,fac-toy agent-driver test_ops)
endif
build/simulated/bin/fac-toy: $(call objects,$(CLI) tests/support/toy_tasks.c)
build/simulated/bin/agent-driver: $(call objects,tests/support/agent_driver.c)
build/simulated/bin/test_ops: $(call objects,tests/unit/test_ops.c tests/support/unit.c tests/support/toy_tasks.c)
build/simulated/bin/test_ops: LIBRARIES += $(shell $(PKG_CONFIG) --libs cmocka)
build/simulated/bin/%: $(SIMULATED) $(OUT)/libfac.a
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $(filter %.o,$^) $(filter %.a,$^) $(LIBRARIES) -o $@

$(OUT)/bin/%-driver: $(call objects,tests/support/%_driver.c) $(OUT)/libfac.a | $(OUT)/bin/fac
	$(LINK)

$(OUT)/bin/bench-task-file: $(call objects,bench/task_file.c) $(OUT)/libfac.a | $(OUT)/bin/fac
	$(LINK)

$(OUT)/bin/fuzz_%: $(call objects,tests/fuzz/fuzz_%.c tests/fuzz/fuzz.c) $(OUT)/libfac.a
	mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer

build/lib/disk-faults.so: tests/support/disk_faults.c deploy/build.mk
	mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(CFLAGS) -fPIC -shared $< -o $@

TIDY := .deps/venv/bin/clang-tidy --quiet
tidy: $(addprefix tidy/,$(SOURCES) $(MODULE_SOURCES) $(NVIDIA_SOURCES) $(CLI) $(TEST_SOURCES) $(wildcard examples/*/*.c)) $(addprefix tidy-kernel/,$(KERNELS))

tidy/%: $(MESSAGES)
	$(TIDY) $* -- $(LANGUAGE) -Iinclude $(CUDA_HEADERS)

tidy-kernel/%:
	$(foreach isa,$(ISAS),$(TIDY) $* -- $(LANGUAGE) -DISA_NAME=$(isa) $(ISA_$(isa)) &&) true

-include $(shell find $(OUT)/obj -name '*.d' 2>/dev/null)
