# What these targets install or build goes under $(BUILD), but for the frameworks (see python/environments)
# and the native decoder, which lies beside its source.
PYTHON ?= python3
FLATC ?= flatc
FUZZTIME ?= 10m
export RAPID_SEED ?= 1
BUILD := $(CURDIR)/.build

GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(BUILD)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
VENV := $(BUILD)/venv/bin
FUZZ_TARGETS := compile/internal/source/json:FuzzTokenizer compile/internal/source/voc:FuzzXML \
	compile/internal/source/yolo:FuzzLabel \
	compile/internal/source/pickle:FuzzPickle compile/internal/source/pickle:FuzzNPY verify:FuzzPack
# The race detector needs a C compiler.
RACE = $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v $$(go env CC) >/dev/null && echo -race)
RUN_PYTHON := PATH="$(BUILD)/bin:$$PATH" PYTHONPATH="$(CURDIR)/python" "$(VENV)/python"
# These say why not on standard error.
CAN_COMPILE := $(PYTHON) python/build_native.py --check
CAN_SANITIZE := PYTHONPATH=python $(PYTHON) python/tests/sanitized.py --check
PYTEST_NATIVE := -m pytest --decoder=native

.PHONY: demo test lint format test-go test-python test-pure test-native test-sanitized test-install test-trainers
.PHONY: test-old-pythons test-frameworks test-checkouts fuzz dist bench generate command native clean

demo: command .build/demo-tools
	@if $(CAN_COMPILE); then $(MAKE) --no-print-directory native; fi
	$(RUN_PYTHON) python/benchmarks/make_coco.py --scale 0.1 .build/demo.json
	.build/bin/cocopack build .build/demo.json -o .build/demo.cpk
	.build/bin/cocopack verify .build/demo.cpk
	$(RUN_PYTHON) python/examples/workers.py .build/demo.cpk

test: lint test-go test-python

lint: .build/golangci-lint-$(GOLANGCI_VERSION) .build/dev-tools
	"$(GOLANGCI)" fmt --diff
	"$(GOLANGCI)" run
	cd python && "$(VENV)/ruff" format --check && "$(VENV)/ruff" check && "$(VENV)/mypy"
	cd python && PYTHONPATH=. "$(VENV)/lint-imports" --no-cache

format: .build/golangci-lint-$(GOLANGCI_VERSION) .build/dev-tools
	"$(GOLANGCI)" fmt
	cd python && "$(VENV)/ruff" format && "$(VENV)/ruff" check --fix

test-go:
	go test $(RACE) ./...

# The whole suite with each decoder, as far as this machine can.
test-python: test-pure
	@if ! $(CAN_COMPILE); then echo "only the pure decoder was tested"; \
	elif ! $(CAN_SANITIZE); then $(MAKE) --no-print-directory test-native; \
	else $(MAKE) --no-print-directory test-sanitized; fi

test-pure: command .build/dev-tools
	cd python && COCOPACK_PURE=1 $(RUN_PYTHON) -m pytest --decoder=pure

test-native: command native .build/dev-tools
	cd python && $(RUN_PYTHON) $(PYTEST_NATIVE)

test-sanitized: command native .build/dev-tools
	cd python && $(RUN_PYTHON) tests/sanitized.py
	cd python && PYTHONMALLOC=malloc COCOPACK_SEEDS=40 $(RUN_PYTHON) tests/sanitized.py tests/test_native.py tests/test_decoders.py

test-install: command native .build/dev-tools .build/dist-tools
	cd python && $(RUN_PYTHON) -m pytest -m install

# Each environment is made on first use, with micromamba.
TEST_TRAINERS = cd python && environments/run $(1) $(PYTEST_NATIVE) -p no:warnings $(2:%=tests/trainers/test_%.py)
# For the oldest versions: without the published files, and without new processes.
QUICK := -k "not json and not training and not ranks and not before_the_import"
# Not the random pickles: in the oldest numpy, pickle.load leaves an empty big-endian array unswapped.
READER_TESTS := $(patsubst %,tests/test_%.py,pack coco exact embodied pickles decoders) -k "not random_values"
test-trainers: test-old-pythons test-frameworks

test-old-pythons: command native
	cd python && environments/run python38 $(PYTEST_NATIVE)
	cd python && COCOPACK_SEEDS=20 environments/run oldest $(PYTEST_NATIVE) $(READER_TESTS)

test-frameworks: command native
	$(call TEST_TRAINERS,detectron2,torchvision torchvision_run torch_evaluation ranks gpu yolox lvis lvis_evaluator lvis_eval)
	$(call TEST_TRAINERS,detectron2,detectron2 $(addprefix detectron2_,evaluator lvis report run))
	$(call TEST_TRAINERS,rfdetr,rfdetr rfdetr_training)
	$(call TEST_TRAINERS,ultralytics,ultralytics ultralytics_coco ultralytics_export ultralytics_training ultralytics_verify)
	$(call TEST_TRAINERS,mmdet,mmdet $(addprefix mmdet_,subclasses metric lvis odvg report run) embodiedscan occupancy)
	$(call TEST_TRAINERS,embodiedscan,embodiedscan_metrics)
	$(call TEST_TRAINERS,super-gradients,super_gradients yolox)
	$(call TEST_TRAINERS,mmdet-oldest,mmdet $(addprefix mmdet_,subclasses metric report) embodiedscan occupancy) $(QUICK)
	$(call TEST_TRAINERS,super-gradients-oldest,super_gradients) $(QUICK)

# For trainers that are not packaged. It takes the variable that names the checkout, an environment,
# files of tests/checkouts, and options of pytest.
TEST_CHECKOUT = $(if $($(1)),$(RUN_CHECKOUT_TESTS),@echo "left out $(2): $(1) is not set")
RUN_CHECKOUT_TESTS = $(eval HAS_CHECKOUT := yes) \
	cd python && environments/run $(2) $(PYTEST_NATIVE) -p no:warnings $(3:%=tests/checkouts/test_%.py) $(4)
test-checkouts: command native
	$(call TEST_CHECKOUT,COCOPACK_RTDETR,rtdetr-v2,rtdetr,-k v2)
	$(call TEST_CHECKOUT,COCOPACK_RTDETR,rtdetr-v1,rtdetr,-k v1)
	$(call TEST_CHECKOUT,COCOPACK_DFINE,dfine,dfine,-k d_fine)
	$(call TEST_CHECKOUT,COCOPACK_DEIM,deim,dfine,-k deim)
	$(call TEST_CHECKOUT,COCOPACK_DETR,rtdetr-v2,detr)
	$(call TEST_CHECKOUT,COCOPACK_TORCHVISION,rtdetr-v2,references)
	$(call TEST_CHECKOUT,COCOPACK_EMBODIEDSCAN,embodiedscan,$(addprefix embodiedscan_,datasets scores configs))
	@test -n "$(HAS_CHECKOUT)" || { echo "nothing was tested: set one of those to a checkout's path"; exit 1; }

fuzz:
	@set -e; for target in $(FUZZ_TARGETS); do echo "$$target"; \
		go test ./$${target%:*} -run '^$$' -fuzz $${target#*:} -fuzztime $(FUZZTIME) -fuzzminimizetime 100x; done

dist: .build/dist-tools
	rm -rf .build/dist
	"$(VENV)/python" python/make_dist.py .build/dist

bench: command native .build/bench-tools
	$(RUN_PYTHON) python/benchmarks/run.py .build/bench $(PARTS)

# Needs flatc 25.12.19, as in conda-forge's flatbuffers package.
generate:
	"$(FLATC)" --go --gen-onefile --go-namespace schema -o schema schema/cocopack.fbs
	"$(FLATC)" --python --gen-onefile -o .build/generated schema/cocopack.fbs
	mv .build/generated/cocopack_generated.py python/cocopack/_format/schema.py
	gofmt -w schema
	cp python/cocopack/adapters/_run/site/sitecustomize.py cmd/cocopack/internal/launch/

command:
	CGO_ENABLED=0 go build -o .build/bin/cocopack ./cmd/cocopack

# One module serves every Python from 3.8 on, so all the environments use this one.
native:
	$(PYTHON) python/build_native.py

clean:
	rm -rf .build python/cocopack/_format/_native.abi3.so

.build/venv/pyvenv.cfg:
	$(PYTHON) -m venv .build/venv

.build/%-tools: python/requirements-%.txt .build/venv/pyvenv.cfg
	"$(VENV)/python" -m pip install --quiet --disable-pip-version-check -r $<
	touch $@

.build/golangci-lint-$(GOLANGCI_VERSION):
	GOBIN="$(CURDIR)/$@" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
