#!/usr/bin/env bash
# Installs what fac needs into .deps/. The Makefile calls it; docs/setup.md explains it.
#   setup.sh build        the libraries and the task models
#   setup.sh video        ffmpeg and a software OpenGL, which only `fac eval --video` needs
#   setup.sh sysroot      with conda, the old glibc that `make dist` builds for
#   setup.sh python NAME  deploy/requirements/NAME.txt, into the virtual environment .deps/venv
set -euo pipefail
cd "$(dirname "$0")/.."
deps=$PWD/.deps

mapfile -t conda_packages <deploy/requirements/conda.txt
mapfile -t debian_packages <deploy/requirements/debian.txt

say() { echo "setup: $*" >&2; }

conda_client() { command -v micromamba || command -v mamba || command -v conda; }

# conda_create NAME PACKAGE...: a fresh environment in .deps/NAME.
conda_create() {
    rm -rf "${deps:?}/$1"
    say "installing packages from conda-forge into .deps/$1"
    "$(conda_client)" create --quiet --yes --prefix "$deps/$1" --override-channels --channel conda-forge \
        "${@:2}" >&2
}

# GCC 16 or later. Clang, which the fuzzers need, passes for an old GCC.
has_compiler() {
    printf '#if __GNUC__ < 16 && __clang_major__ < 22\n#error\n#endif\n' | ${CC:-cc} -E - &>/dev/null
}

install_with_conda() {
    if ! has_compiler; then
        [[ $deps != *" "* ]] || {
            say "there is no GCC 16, and conda's cannot run from a path with spaces. Move the checkout."
            exit 1
        }
        conda_packages+=(gcc=16 binutils)
    fi
    conda_create env "${conda_packages[@]}"
    python=$deps/env/bin/python3
    font=$deps/env/fonts/DejaVuSans.ttf
}

apt_install() {
    local missing=() root=() package
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing Debian packages: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || {
            say "that needs root. Ask for those packages, or put micromamba, mamba or conda on PATH."
            exit 1
        }
        root=(sudo)
    fi
    "${root[@]}" apt-get update -qq
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_base() {
    if conda_client >/dev/null; then
        install_with_conda
        return
    fi
    command -v apt-get >/dev/null || {
        say "found neither a conda client (micromamba, mamba, conda) nor apt-get. Install one of them."
        exit 1
    }
    apt_install "${debian_packages[@]}"
    has_compiler || {
        say "fac needs GCC 16, and ${CC:-cc} is older. Name one with CC=, or put micromamba, mamba or conda on PATH."
        exit 1
    }
    python=/usr/bin/python3
    font=/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf
}

# describe NAME VERSION CFLAGS LIBS [PREFIX]: the pkg-config file of a library in .deps/PREFIX.
describe() {
    cat >"$deps/lib/pkgconfig/$1.pc" <<EOF
root=\${pcfiledir}/../../${5:-.}
Name: $1
Description: $1
Version: $2
Cflags: -I\${root}/include $3
Libs: -L\${root}/lib $4
EOF
}

# conda's HDF5 has no pkg-config file, and its cairo's asks for the headers of all X11.
describe_conda_libraries() {
    describe hdf5 1 "" -lhdf5 env
    describe cairo-ft 1 "-I\${root}/include/cairo -I\${root}/include/freetype2" "-lcairo -lfreetype" env
}

# The numerical libraries are the same files whichever way the base came, so results are too.
install_wheels() {
    local wheels=$deps/wheels wheel
    say "fetching MuJoCo, OpenBLAS, oneDNN and the task models"
    rm -rf "$wheels" "${deps:?}"/{lib,include,share}
    mkdir -p "$deps"/{lib/pkgconfig,include,share/fac/models/common,share/fac/licenses}
    pip download --dest "$wheels" --no-deps --only-binary :all: -r deploy/requirements/build.txt
    for wheel in "$wheels"/*.whl; do
        "$python" -m zipfile --extract "$wheel" "$wheels"
    done
    cp "$wheels"/mujoco/libmujoco.so.* "$wheels"/scipy_openblas32/lib/*.so* \
        "$wheels"/onednn_cpu*.data/data/lib/libdnnl.so.3 "$deps/lib"
    ln -s libdnnl.so.3 "$deps/lib/libdnnl.so"
    ln -s "$(basename "$deps"/lib/libmujoco.so.*)" "$deps/lib/libmujoco.so"
    cp -R "$wheels"/{mujoco,scipy_openblas32,onednn_devel*.data/data}/include/* "$deps/include"
    cp -R "$wheels"/dm_control/suite/{*.xml,dog_assets} "$deps/share/fac/models"
    cp "$wheels"/dm_control/suite/common/*.xml "$deps/share/fac/models/common"
    (cd "$wheels" && find . -type f \( -iname '*licen[sc]e*' -o -iname 'third-party-programs*' \) \
        -not -path './dm_control/*' -exec cp --parents -t "$deps/share/fac/licenses" {} +)
    rm -rf "$wheels"

    # This OpenBLAS prefixes its symbols.
    local symbol renames=""
    while read -r symbol; do
        renames+=" -D$symbol=scipy_$symbol"
    done <deploy/requirements/openblas.txt
    describe openblas "$(pinned scipy-openblas32)" "$renames" -lscipy_openblas
    describe mujoco "$(pinned mujoco-core)" "" -lmujoco
    describe dnnl "$(pinned onednn-cpu-gomp)" "" "-ldnnl -lgomp"
}

pinned() { sed -n "s/^$1==//p" deploy/requirements/build.txt; }

pip() { "$deps/venv/bin/python" -m pip --quiet --disable-pip-version-check "$@"; }

case ${1:-} in
build)
    [[ $(uname -sm) == "Linux x86_64" ]] || {
        say "fac builds on Linux x86_64, and this is $(uname -sm)."
        exit 1
    }
    mkdir -p "$deps"
    install_base
    "$python" -m venv "$deps/venv"
    install_wheels
    [[ ! -d $deps/env ]] || describe_conda_libraries
    cp "$font" "$deps/share/fac"
    ;;
video)
    # Mesa 25.0 is the last with OSMesa, and later builds of ffmpeg bring three times as much.
    if conda_client >/dev/null; then
        conda_create video ffmpeg=4.4.2 mesalib=25.0.5
    else
        apt_install ffmpeg libosmesa6
    fi
    ;;
sysroot)
    [[ ! -d $deps/env ]] || conda_create sysroot sysroot_linux-64=2.28
    ;;
python)
    say "installing the Python packages for '$2' into .deps/venv"
    pip install -r "deploy/requirements/$2.txt"
    # dm-control's own list of requirements holds a maze library that needs Bazel on newer Pythons.
    [[ $2 != test ]] || pip install --no-deps "dm-control==$(pinned dm-control)"
    ;;
*)
    say "usage: setup.sh build | setup.sh video | setup.sh sysroot | setup.sh python test|lint|bench|race"
    exit 2
    ;;
esac
