# shellcheck shell=bash
# Shared by the scripts here. Progress goes to standard error, which leaves standard output to abreast.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
# Outside the build folder, so that a compiler cache finds its headers from any build.
venv=$root/.venv

say() { echo "$*" >&2; }

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "This is not Debian or Ubuntu, so nothing is installed: see docs/install.md."
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing with apt: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

need_build_packages() {
  need_packages ninja-build pkg-config libfftw3-dev libopenblas-dev libsleef-dev \
    libfmt-dev libcli11-dev nlohmann-json3-dev libxxhash-dev libhdf5-dev libpng-dev "$@"
}

# Installs a requirements file into .venv, unless it is there already.
need_python_packages() {
  local stamp=$venv/${1//\//-}
  cmp -s "$root/$1" "$stamp" && return
  say "Installing with pip into $venv: $(xargs <"$root/$1")"
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install -q --disable-pip-version-check -r "$root/$1" >&2
  cp "$root/$1" "$stamp"
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    say "$output"
    return 1
  }
}

configure() { quietly cmake -S "$root" -B "$build" -G Ninja "$@"; }

# Builds targets, and says nothing if they are up to date.
build_targets() {
  [[ $(ninja -C "$build" -n "$@") == *"no work to do"* ]] && return
  say "Building in $build"
  ninja -C "$build" -j "$(nproc)" "$@" >&2
}

build_everything() {
  need_build_packages libgtest-dev libgmock-dev python3-dev python3-venv gfortran octave octave-dev \
    libopenmpi-dev openmpi-bin libmpich-dev mpich
  need_python_packages tests/requirements.txt
  configure -DABREAST_PYTHON=ON -DABREAST_FORTRAN=ON -DABREAST_OCTAVE=ON -DABREAST_TESTS=ON \
    -DABREAST_BENCH=ON -DPython_EXECUTABLE="$venv/bin/python"
  build_targets all
}
