# Go's cache does not see a C file outside the package's own folder, but it does see these flags.
show_c_files_to_go() {
    agent_sums=$(
        set -f
        cd "$(git rev-parse --show-toplevel 2>/dev/null || echo .)" || exit
        included=$(git grep -hoIE '^[ /]*# *include *"[^"]*\.[[:alnum:]]+"' 2>/dev/null | sed 's/.*\.\(.*\)"/-o -name *.\1/' | sort -u)
        find . -type f \( -name '*.[chmsS]' -o -name '*.[chit]pp' -o -name '*.[ch]xx' -o -name '*.cc' -o -name '*.hh' \
            -o -name '*.in[cl]' -o -name '*.tcc' -o -name '*.def' $included \) -exec cksum {} + 2>/dev/null
    )
    [ -z "$agent_sums" ] ||
        export CGO_CPPFLAGS="${CGO_CPPFLAGS-} -DAGENT_C_FILES=$(echo "$agent_sums" | sort | cksum | cut -d ' ' -f 1)"
}
