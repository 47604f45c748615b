# provide PROGRAM VERSION PACKAGE: with no VERSION, any that starts will do.
provide() {
    if found=$("$1" --version 2>/dev/null) && [ "${2:-$found}" = "$found" ]; then return; fi
    echo "Installing $3"
    npm install --global --prefix "$tools/$3" --no-audit --no-fund "$3" || exit
    mkdir -p "$tools/bin" && ln -sf "../$3/bin/$1" "$tools/bin/$1" && hash -r
}
