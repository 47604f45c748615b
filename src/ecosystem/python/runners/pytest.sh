#!/bin/sh
exec python3 "${0%/*}/../python/launch.py" --as-program pytest "$@"
