# Has `go test` write events, and shows them as the text that `go test -v` prints. Keeps C code from going stale.
verb=${1-}
[ "$verb" != -C ] || verb=${3-}

case $verb in build | install | run | test | vet) show_c_files_to_go ;; esac
[ "$verb" = test ] || exec go "$@"
count=-count=1
wants_events=
case " ${GOFLAGS-} " in *" -json "*) wants_events=1 ;; esac
for word; do
    case $word in
        -args | --) break ;;
        -c | -n | -h | -help | -list | -list=*) exec go "$@" ;;
        -count | -count=* | --count | --count=*) count= ;;
        -json | --json | -json=true) wants_events=1 ;;
    esac
done

# The last flag wins, and those after -args are not Go's.
placed=
for word; do
    shift
    case $placed$word in
        -args | --)
            placed=1
            set -- "$@" -json -failfast=false $count ${names:+"-run=$names"}
            ;;
        *...) [ -d "$package" ] && word=$package ;;
    esac
    set -- "$@" "$word"
done
[ -n "$placed" ] || set -- "$@" -json -failfast=false $count ${names:+"-run=$names"}

as_text() {
    [ -z "$wants_events" ] || exec cat
    # mawk would wait for a full buffer, and so not show which test hangs.
    if command -v mawk >/dev/null; then set -- mawk -W interactive; else set -- awk; fi
    "$@" '
        !/^[{]"/ { print }
        /^[{]"/ && match($0, /"Output":"([^"\\]|\\.)*/) {
            text = substr($0, RSTART + 10, RLENGTH - 10)
            gsub(/\\\\/, "\001", text)
            gsub(/\\n/, "\n", text); gsub(/\\t/, "\t", text); gsub(/\\r/, "", text); gsub(/\\"/, "\"", text)
            gsub(/\\u003c/, "<", text); gsub(/\\u003e/, ">", text); gsub(/\\u0026/, "\\&", text)
            gsub(/\\u001b/, "\033", text)
            gsub(/\001/, "\\", text)
            printf "%s", text
        }
        { fflush() }'
}

start_report go
printf '%s\n' "$PWD" >"$report"
{
    go "$@"
    echo $? >"$report.ended"
} | tee -a "$report" | as_text
exit_as_saved
