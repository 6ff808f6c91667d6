# shellcheck shell=bash disable=SC2034 # the variables are for the scripts that source this file
# Installs what SHORE needs on Debian 12 and builds it; the other scripts source this file.
#
# All that is built lands in $SHORE_BUILD_ROOT, which is build/ unless set.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_root=$(realpath -m "${SHORE_BUILD_ROOT:-$root/build}")

# Debian's Python packages serve this interpreter, which need not be the first on PATH.
python=/usr/bin/python3

build_packages=(build-essential meson ninja-build pkg-config libjansson-dev libsqlite3-dev libxxhash-dev libhdf5-dev
    liblzf-dev libzmq3-dev casacore-dev python3-numpy libmongoc-dev librados-dev ocl-icd-opencl-dev libmicrohttpd-dev
    libopenmpi-dev zlib1g-dev libnetcdf-dev libcfitsio-dev libgd-dev libzstd-dev liblz4-dev libzfp-dev libroaring-dev)
server_packages=(ceph-common ceph-mon ceph-osd python3-pymongo)
astronomy_packages=(aoflagger casacore-data casacore-tools python3-casacore wsclean)
cluster_packages=(iproute2 munge openmpi-bin python3-dev python3-distributed python3-venv slurm-client slurmctld slurmd)
format_packages=(libcfitsio-bin netcdf-bin python3-astropy python3-netcdf4 python3-xarray)
package_packages=("${build_packages[@]}" dpkg-dev python3-wheel)
demo_packages=("${build_packages[@]}" python3-h5py)
test_packages=("${demo_packages[@]}" libcmocka-dev libfftw3-dev python3-pytest python3-pytest-xdist python3-zmq
    mount strace util-linux wcslib-dev hdf5-tools pocl-opencl-icd python3-gridfs python3-xxhash chromium
    python3-prometheus-client "${format_packages[@]}" "${package_packages[@]}" python3-pil python3-pip bash-completion git man-db
    "${cluster_packages[@]}" "${astronomy_packages[@]}" "${server_packages[@]}")
bench_packages=("${build_packages[@]}" "${astronomy_packages[@]}" "${server_packages[@]}" mount util-linux
    iproute2 libhdf5-openmpi-dev openmpi-bin "${format_packages[@]}" python3-zarr python3-h5py hdf5-filter-plugin-blosc-serial cdo)
lint_packages=("${test_packages[@]}" libhdf5-openmpi-dev clang-format clang-tidy shellcheck)

say() {
    printf '== %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# Prints the comment that opens the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# Installs those of the named packages that are missing.
install_packages() {
    local package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian, so the equivalents of these must be installed already: $*"
        return
    fi

    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing ${missing[*]}"
    quietly "${as_root[@]}" apt-get update
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}

# configure NAME [MESON_OPTION...] sets up the build of that name, and sets $build and $prefix to its directories.
configure() {
    build=$build_root/$1
    prefix=$build_root/$1-prefix
    shift

    local options=(--prefix "$prefix" -Dwerror="$([[ ${CI:-} == true ]] && echo true || echo false)" "$@")
    # Reconfiguring also finds optional dependencies that were installed since the last time.
    [[ ! -f $build/build.ninja ]] || options+=(--reconfigure)
    quietly meson setup "${options[@]}" "$build" "$root"
}

# build_and_install NAME [MESON_OPTION...] configures, and then fills $prefix.
build_and_install() {
    say "Building SHORE in $build_root/$1"
    configure "$@"
    quietly meson compile -C "$build"
    # A plugin left by an earlier build would still be loaded.
    rm -rf "$prefix"
    quietly meson install -C "$build" --no-rebuild
}

# Sets $adios2 to the prefix of ADIOS2, which Debian lacks: $ADIOS2_PREFIX, one from conda-forge, or else nothing.
provide_adios2() {
    adios2=${ADIOS2_PREFIX:-$build_root/adios2}
    if [[ -f $adios2/include/adios2_c.h ]]; then
        adios2=$(realpath "$adios2")
    elif [[ -n ${ADIOS2_PREFIX:-} ]]; then
        die "ADIOS2_PREFIX: $adios2 has no include/adios2_c.h"
    elif command -v micromamba >/dev/null; then
        say "Installing ADIOS2 in $adios2"
        quietly micromamba create -y -p "$adios2" -c conda-forge 'libadios2=2.12.*=nompi*'
    else
        say "ADIOS2 is left out: install micromamba, or set ADIOS2_PREFIX"
        adios2=
    fi
}

# Exports SHORE_MONGOD, the MongoDB server, which Debian lacks: as it is set, on the PATH, from conda-forge, or else empty.
provide_mongod() {
    local own=$build_root/mongodb/bin/mongod
    export SHORE_MONGOD=${SHORE_MONGOD:-$(command -v "$own" || command -v mongod || true)}
    if [[ -n $SHORE_MONGOD ]]; then
        return
    elif command -v micromamba >/dev/null; then
        say "Installing MongoDB in $build_root/mongodb"
        quietly micromamba create -y -p "$build_root/mongodb" -c conda-forge 'mongodb=8.*'
        SHORE_MONGOD=$own
    else
        say "MongoDB is left out: install micromamba, or set SHORE_MONGOD"
    fi
}

# Exports SHORE_DALIUGE, a virtual environment with the DALiuGE engine, which Debian lacks: as it is set, or from PyPI.
provide_daliuge() {
    local own=$build_root/daliuge
    [[ -z ${SHORE_DALIUGE:-} ]] || return 0
    export SHORE_DALIUGE=$own

    mkdir -p "$build_root"
    {
        flock 9
        [[ ! -f $own/installed ]] || return 0
        say "Installing DALiuGE in $own"
        quietly "$python" -m venv --system-site-packages "$own"
        quietly "$own/bin/pip" install --no-compile daliuge-engine==6.6.0
        touch "$own/installed"
    } 9>"$own.lock"
}
