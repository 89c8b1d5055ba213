# Sourced by the scripts in kernel/, after they set $kernel to that folder.
# shellcheck shell=bash disable=SC2034,SC2154

root=$(dirname "$kernel")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ptop/kernel
mkdir -p "$cache"

die() {
	echo "$(basename "$0"): $*" >&2
	exit 1
}

# lock NAME: waits for other checkouts that use this part of the cache. Held until exit.
lock() {
	exec {lock_fd}>"$cache/$1.lock"
	flock "$lock_fd"
}

digest() {
	sha256sum | cut -c1-16
}

# is_current FOLDER KEY: whether mark_current last gave FOLDER this key.
is_current() {
	[ "$(cat "$1/.key" 2>/dev/null)" = "$2" ]
}

mark_current() {
	echo "$2" >"$1/.key"
}

# use_fresh_lists ARCH: sets $apt_options to those for a new apt state in $apt_state, removed on exit.
# The machine's own lists may be absent or name files that have gone, and only root can update them.
use_fresh_lists() {
	apt_state=$(mktemp -d)
	trap 'rm -rf "$apt_state"' EXIT
	mkdir -p "$apt_state"/{lists,archives}/partial
	touch "$apt_state/status"
	apt_options=(-qq -o APT::Architecture="$1" -o APT::Architectures="$1" -o Acquire::Retries=3
		-o Dir::State="$apt_state" -o Dir::State::lists="$apt_state/lists"
		-o Dir::State::status="$apt_state/status" -o Dir::Cache="$apt_state"
		-o Dir::Cache::archives="$apt_state/archives" -o APT::Sandbox::User="$(id -un)")
	# One source that fails, or lacks this architecture, should not stop the others.
	apt-get "${apt_options[@]}" update >&2 || true
}

series_patches() {
	sed "s|^|$kernel/$1/|" "$kernel/$1/series"
}

# The files that the series changes or adds.
patched_files() {
	series_patches "$1" | xargs -d '\n' sed -n 's|^+++ b/||p' | sort -u
}

# Those of them that Debian's source has.
original_files() {
	patched_files "$1" | comm -23 - <(series_patches "$1" |
		xargs -d '\n' sed -n '\|^--- /dev/null|{n;s|^+++ b/||p}' | sort -u)
}

source_version() {
	dpkg-query -W -f '${Version}' "linux-source-$1"
}

# Changes when the unpacked source can no longer be reused.
source_key() {
	{
		source_version "$1"
		original_files "$1"
	} | digest
}

# unpack VERSION FOLDER [FILE...]: Debian's source, or some files of it, into an emptied FOLDER.
unpack() {
	local version=$1 folder=$2
	shift 2
	echo "Unpacking linux-source-$version" >&2
	rm -rf "$folder"
	mkdir -p "$folder"
	tar -xf "/usr/src/linux-source-$version.tar.xz" -C "$folder" --strip-components=1 \
		"${@/#/linux-source-$version/}"
}

# apply_series VERSION FOLDER: fills FOLDER with the files that the series changes, patched with no
# fuzz, and with checkpatch.
apply_series() {
	local version=$1 folder=$2 originals=$cache/originals-$1 key files patch
	key=$(source_key "$version")
	if ! is_current "$originals" "$key"; then
		mapfile -t files < <(original_files "$version")
		unpack "$version" "$originals" "${files[@]}" \
			scripts/{checkpatch.pl,spelling.txt,const_structs.checkpatch}
		mark_current "$originals" "$key"
	fi
	cp -r "$originals/." "$folder"
	while read -r patch; do
		"$kernel/scripts/widen-hunks" "$folder" "$patch" | cmp -s - "$patch" ||
			die "a hunk of $patch fits in more than one place; see kernel/save-series"
		patch -d "$folder" -p1 --fuzz=0 --batch --forward --silent <"$patch" ||
			die "$patch does not apply to linux-source-$version $(source_version "$version")"
	done < <(series_patches "$version")
}
