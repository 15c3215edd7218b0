#!/bin/sh
# Write a token, a self-signed certificate and Grafana's password to secrets/, in this script's directory.
# Usage: deploy/make-secrets.sh [HOST_NAME...]    The names are added to the certificate.
set -eu
secrets_directory=$(dirname "$0")/secrets
if [ -e "$secrets_directory" ]; then
    echo "$secrets_directory exists. To replace every secret in it, remove it first." >&2
    exit 1
fi

names=DNS:localhost,IP:127.0.0.1,DNS:glyphfill,DNS:glyphfill.glyphfill.svc,DNS:glyphfill.glyphfill.svc.cluster.local
for name in "$@"; do
    names=$names,DNS:$name
done

staging_directory=$(mktemp -d "$secrets_directory.XXXXXX")
trap 'rm -rf "$staging_directory"' EXIT
openssl rand -hex 32 >"$staging_directory/tokens"
openssl rand -hex 16 >"$staging_directory/grafana-password"
openssl ecparam -name prime256v1 -genkey -noout -out "$staging_directory/tls.key"
openssl req -x509 -key "$staging_directory/tls.key" -days 825 -subj /CN=glyphfill -addext "subjectAltName=$names" \
    -out "$staging_directory/tls.crt"
# Compose mounts each file with its mode, for a container with another user ID. The directory has mode 700.
chmod 644 "$staging_directory"/*
mv "$staging_directory" "$secrets_directory"
echo "Wrote $secrets_directory"
