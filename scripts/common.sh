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
