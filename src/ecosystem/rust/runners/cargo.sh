# Has `cargo test` and nextest name every test and run every binary, and keeps a copy of what they print.
verb=
is_value=
for word; do
    case $is_value:$word in
        1:*) is_value= ;;
        :--config | :--color | :-Z | :-C) is_value=1 ;;
        :[+-]*) ;;
        *)
            verb=$verb$word
            [ "$verb" = nextest ] || break
            ;;
    esac
done
case $verb in
    test | t) runner=cargo selection=$target ;;
    nextestrun | nextestr) runner=nextest selection=$filterset names= ;;
    *) exec cargo "$@" ;;
esac
for word; do
    case $word in --no-run | --list | -h | --help) exec cargo "$@" ;; esac
done

go_on=--no-fail-fast
has_dashes=
for word; do
    shift
    case $runner:$has_dashes:$word in
        cargo:*:-q | cargo:*:--quiet | cargo::-v | cargo::-vv | cargo::--verbose | cargo:1:--format=terse) continue ;;
        nextest::--fail-fast | nextest::--ff) continue ;;
        *::--no-fail-fast | nextest::--nff | nextest::--max-fail*) go_on= ;;
        cargo:1:--exact) [ -z "$names" ] || continue ;;
        *::--)
            has_dashes=1
            set -- "$@" $go_on ${selection:+"$selection"}
            ;;
    esac
    set -- "$@" "$word"
done
[ -n "$has_dashes" ] || set -- "$@" $go_on ${selection:+"$selection"} ${names:+--}

# Not tee, which would wait for any process that a test leaves behind with the pipe open.
copy_until_end() {
    while IFS= read -r line; do
        case $line in *"$report") return ;; esac
        printf '%s\n' "$line"
        printf '%s\n' "$line" >&3
    done
}

start_report $runner
set -f
{
    CARGO_TERM_QUIET=false CARGO_TERM_VERBOSE=false NEXTEST_STATUS_LEVEL=skip cargo "$@" $names 2>&1
    echo $? >"$report.ended"
    printf '%s\n' "$report"
} | copy_until_end 3>>"$report"
exit_as_saved
