# provide PROGRAM: a package manager from the index, in an environment of its own.
provide() {
    "$1" --version >/dev/null 2>&1 && return
    echo "Installing $1"
    python3 -m venv --clear "$tools/$1" && "$tools/$1/bin/python" -m pip install --quiet "$1" || exit
    mkdir -p "$tools/bin" && ln -sf "../$1/bin/$1" "$tools/bin/$1" && hash -r
}

# make_environment FOLDER PYTHON OLDEST NEWEST: with that Python, or else another of those minor versions.
make_environment() {
    [ -e "$1/pyvenv.cfg" ] && return
    for python in "$2" $(seq -f python3.%g "$3" "$4") ~/.pyenv/versions/3.*/bin/python3 ~/.local/share/uv/python/*/bin/python3; do
        if "$python" -c "import sys; sys.exit(not $3 <= sys.version_info[1] <= $4)" 2>/dev/null; then
            "$python" -m venv "$1"
            return
        fi
    done
    echo "The project needs a Python from 3.$3 on that its requires-python allows, and none was found."
    return 1
}

# remove_setuptools FOLDER: from that environment. pip would take a second over it.
remove_setuptools() {
    for site in "$1"/lib/py*/site-packages; do
        (cd "$site" && rm -rf setuptools setuptools-*-info pkg_resources _distutils_hack distutils-precedence.pth)
    done
}

# has_installed PIP_ARGUMENT...: whether the Python on PATH has all that they ask for.
has_installed() {
    said=$(PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --dry-run --no-index "$@") || return
    case $said in *"Would install"*) return 1 ;; esac
}
