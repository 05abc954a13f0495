#!/bin/sh
# Installs the test runners that are not on PATH. Jest and Vitest go into the folder $1.
set -eu

missing=
for program in go:golang-go cargo:cargo mvn:maven gradle:gradle; do
  command -v "${program%:*}" >/dev/null || missing="$missing ${program#*:}"
done
# Maven and Gradle work offline, from Debian's own repository of jars.
for package in junit4 libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java; do
  dpkg -s "$package" >/dev/null 2>&1 || missing="$missing $package"
done
if [ -n "$missing" ]; then
  apt-get update -qq
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
fi

[ -x "$1/node_modules/.bin/vitest" ] || npm install --silent --prefix "$1" jest@30 vitest@3
