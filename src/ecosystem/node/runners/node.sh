# A script may have set NODE_OPTIONS anew.
case ${NODE_OPTIONS-} in
    *"$preload"*) ;;
    *) export NODE_OPTIONS="$preload${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
esac
exec node "$@"
