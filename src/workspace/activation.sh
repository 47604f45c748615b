#!/bin/sh
# Stands on PATH in front of a program, and starts it in the environment of the project that it is called for.
own=${0%/*}:
while [ "${PATH#*"$own"}" != "$PATH" ]; do
    PATH=${PATH%%"$own"*}${PATH#*"$own"}
done

# Whether the current folder lies in the folder $2, or else $1 (all or some) of the code that the other arguments name.
is_for() {
    share=$1
    project=$2
    shift 2
    case $PWD/ in "$project"/*) return 0 ;; esac
    found=1
    previous=
    for word; do
        path=${word%%::*}
        case $previous in --ignore* | --deselect | --exclude | --cov | --rootdir | -[ckmo]) path= ;; esac
        # A manager has options for its project, and hands the other paths on.
        case $previous in
            --project | --directory | -[CPp]) ;;
            *) case ${0##*/} in uv | poetry | pdm | hatch) path= ;; esac ;;
        esac
        case $word in --project=* | --directory=*) path=${word#*=} ;; esac
        previous=$word
        [ -e "$path" ] || continue
        case $path in /*) ;; *) path=$PWD/${path#./} ;; esac
        case $path/ in
            "$project"/*) found=0 ;;
            "$checkout"/*.py/) [ "$share" = some ] || return 1 ;;
            "$checkout"/*) [ ! -d "$path" ] || [ "$share" = some ] || return 1 ;;
        esac
    done
    return $found
}

