# Usage: bash warm-call.sh PORT TOKEN [ARGUMENT...]
#
# Has a warm process run `selfsame ARGUMENT...` with this folder, environment and stdin. See warm-shell.ts.
# Each field of the request and of the reply ends with a NUL byte.
port=$1 token=$2
shift 2
variables=()
for name in $(compgen -e); do variables+=("$name=${!name}"); done
LC_ALL=C
if IFS= read -r -d '' -n 100000 input; then
  echo 'For long or binary input, use `command selfsame`.' >&2
  exit 125
fi
exec 3<> "/dev/tcp/127.0.0.1/$port" || exit 125
printf '%s\0' "$(($# + ${#variables[@]}))" "$#" "$token" "$PWD" "$input" "$@" "${variables[@]}" >&3
IFS= read -r -d '' code <&3 || exit 125
IFS= read -r -d '' out <&3
IFS= read -r -d '' error <&3
printf %s "$out"
printf %s "$error" >&2
exit "$code"
