# shellcheck shell=bash disable=SC2154
# grpcurl is given no .proto file: all that it knows comes from reflection.

# on_socket METHOD [JSON]
on_socket() {
    grpcurl -plaintext -emit-defaults -d "${2:-"{}"}" "unix://$HEDDLE_HOME/heddle.sock" "$1"
}

# over_tls TOKEN METHOD [JSON]
over_tls() {
    TOKEN=$1 grpcurl -cacert "$HEDDLE_HOME/certificate.pem" -servername heddle -emit-defaults -d "${3:-"{}"}" \
        -expand-headers -H "authorization: Bearer \${TOKEN}" "$address" "$2"
}

# The gRPC code that a call fails with.
code_of() {
    { "$@" 2>&1 || true; } | grep -m 1 -oP '(Code: |code = )\K\w+' || true
}

services=$(grpcurl -plaintext "unix://$HEDDLE_HOME/heddle.sock" list)
for service in heddle.v1.{Apps,Masters,Cluster,Users} grpc.health.v1.Health; do
    expect "reflection lists $service" "$service" "$(grep -Fx "$service" <<<"$services")"
done
expect "reflection has the comments" "// Answers once the app is on disk." \
    "$(grpcurl -plaintext "unix://$HEDDLE_HOME/heddle.sock" describe heddle.v1.Apps.Submit | grep '^//')"
expect "the host is healthy" SERVING "$(on_socket grpc.health.v1.Health/Check | jq -r .status)"
expect "the socket knows its caller" "$(id -un)" "$(on_socket heddle.v1.Cluster/Status | jq -r .user)"

token=$(on_socket heddle.v1.Users/Add '{"name": "ada", "role": "ADMINISTRATOR", "account": "'"$(id -un)"'"}' | jq -r .token)
expect "a token names its caller" ada "$(over_tls "$token" heddle.v1.Cluster/Status | jq -r .user)"
expect "a wrong token is refused" Unauthenticated "$(code_of over_tls "${token:0:8}wrong" heddle.v1.Cluster/Status)"

submission=$(jq -n --arg runs "$scratch/runs" '{retry_key: "once", queue: "batch", tasks: {command: {
    arguments: ["sh", "-c", "echo ran >> \"$0\"; echo hello; exit 3", $runs]}}}')
app=$(over_tls "$token" heddle.v1.Apps/Submit "$submission" | jq -r .id)
expect "a watch ends with the exit code" "FAILED 3" \
    "$(over_tls "$token" heddle.v1.Apps/Watch "{\"app\": \"$app\"}" | jq -rs 'last.app | "\(.state) \(.exitCode)"')"
expect "the output is kept" hello \
    "$(on_socket heddle.v1.Apps/Output "{\"container\": \"$app.1\"}" | jq -j '.data | @base64d')"
expect "a retry is the same app" "$app" "$(over_tls "$token" heddle.v1.Apps/Submit "$submission" | jq -r .id)"
restart
expect "also after kill -9" "$app" "$(over_tls "$token" heddle.v1.Apps/Submit "$submission" | jq -r .id)"
expect "there is one app, which ran once" "1 ran" "$(on_socket heddle.v1.Apps/List | jq -s length) $(<"$scratch/runs")"

expect "an unknown app" NotFound "$(code_of on_socket heddle.v1.Apps/Get '{"app": "app-99"}')"
expect "a task with no command" InvalidArgument "$(code_of on_socket heddle.v1.Apps/Submit '{"tasks": {}}')"
expect "an ask for an app that the host runs" FailedPrecondition \
    "$(code_of on_socket heddle.v1.Masters/Ask "{\"app\": \"$app\"}")"
