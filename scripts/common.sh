# What the set-up scripts share.

say() { echo "setup: $*" >&2; }
fail() { say "$*"; exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }

# Runs a command line as root if that takes no password, and else asks the user to.
as_root() {
    if [ "$(id -u)" = 0 ]; then
        sh -c "$1" >&2 && return
    elif has sudo; then
        sudo -n sh -c "$1" >&2 && return
    fi
    fail "that failed; run this and try again: sudo sh -c '$1'"
}

has_node() {
    has node && has npm && node -e 'process.exit(process.features.require_module ? 0 : 1)'
}

# Node comes from conda-forge if the one on PATH is missing or too old.
ensure_node() {
    has_node && return
    prefix="${XDG_CACHE_HOME:-$HOME/.cache}/memo-host/node"
    export PATH="$prefix/bin:$PATH"
    has_node && return
    for client in micromamba mamba conda; do
        has $client || continue
        say "installing Node from conda-forge into $prefix"
        $client create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
            "nodejs>=22.12" >&2 && hash -r && has_node && return
        rm -rf "$prefix"
    done
    fail "the web page and the npm package need Node 20.19, or 22.12 or later, from https://nodejs.org"
}
