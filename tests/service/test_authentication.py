import subprocess
from types import SimpleNamespace

import grpc
import psutil
import pytest
import trustme
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc

from glyphfill import Client
from glyphfill.errors import AccessError, InputError, UnavailableError
from glyphfill.rpc.credentials import TlsFiles, read_tokens
from glyphfill.v1 import glyph_service_pb2 as pb
from glyphfill_service.authentication import require_authentication
from glyphfill_service.settings import ServerSettings
from tests.service.server_process import SERVE_COMMAND
from tests.service.toy_styles import collect_bitmaps, compute_expected_bitmaps


def issue_certificates(directory):
    """Write a new CA certificate, and a loopback certificate that it issued, with its key."""
    files = SimpleNamespace(ca=directory / "ca", cert=directory / "cert", key=directory / "key")
    authority = trustme.CA()
    leaf = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(files.ca)
    leaf.cert_chain_pems[0].write_to_path(files.cert)
    leaf.private_key_pem.write_to_path(files.key)
    return files


@pytest.fixture
def trusted_files(tmp_path_factory):
    return issue_certificates(tmp_path_factory.mktemp("trusted"))


@pytest.fixture
def untrusted_files(tmp_path_factory):
    return issue_certificates(tmp_path_factory.mktemp("untrusted"))


def list_styles(server, **credentials):
    with Client(server.address, **credentials) as client:
        return client.styles()


def test_tls_with_tokens(start_server, repository, trusted_files, untrusted_files, tmp_path):
    (tmp_path / "tokens").write_text("# Design team\nfirst-secret\nsecond-secret\n")
    variables = {"GLYPHFILL_TOKEN_FILE": str(tmp_path / "tokens")}
    server = start_server(
        repository, "--tls-cert", trusted_files.cert, "--tls-key", trusted_files.key, variables=variables
    )
    assert "plain" in list_styles(server, ca=trusted_files.ca, token="first-secret")
    assert "plain" in list_styles(server, ca=trusted_files.ca, token="second-secret")
    for token in (None, "first", "first-secret2"):
        with pytest.raises(AccessError):
            list_styles(server, ca=trusted_files.ca, token=token)
    for tls_options in ({}, {"tls": True}, {"ca": untrusted_files.ca}):
        with pytest.raises(UnavailableError):
            list_styles(server, token="first-secret", **tls_options)
    assert "secret" not in str(server.read_logs())


def test_every_method_except_health_requires_token(token_server):
    for method in pb.DESCRIPTOR.services_by_name["GlyphService"].methods:
        call = token_server.channel.unary_stream(f"/glyphfill.v1.GlyphService/{method.name}")
        assert call(b"").code() == StatusCode.UNAUTHENTICATED
    call = token_server.start_call("plain", "永", metadata=[("authorization", "Basic first")])
    assert call.code() == StatusCode.UNAUTHENTICATED
    response = token_server.generate_glyphs("plain", "永", metadata=[("authorization", "bearer first")])
    assert collect_bitmaps(response) == compute_expected_bitmaps("永")
    assert token_server.is_serving()


def test_mutual_tls_with_plaintext_health_port(start_server, repository, trusted_files, untrusted_files):
    flags = (
        "--tls-cert",
        trusted_files.cert,
        "--tls-key",
        trusted_files.key,
        "--tls-client-ca",
        trusted_files.ca,
        "--health-port",
        0,
    )
    server = start_server(repository, *flags)
    assert "plain" in list_styles(server, **vars(trusted_files))
    assert "plain" in list_styles(server, **{name: str(path) for name, path in vars(trusted_files).items()})
    for identity in ({}, {"cert": untrusted_files.cert, "key": untrusted_files.key}):
        with pytest.raises(UnavailableError):
            list_styles(server, ca=trusted_files.ca, **identity)
    with grpc.insecure_channel(f"127.0.0.1:{server.ports['health']}") as channel:
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health_pb2.HealthCheckResponse.SERVING
        assert channel.unary_stream("/glyphfill.v1.GlyphService/ListStyles")(b"").code() == StatusCode.UNIMPLEMENTED


def test_mutual_tls_to_triton(start_server, repository, create_triton, trusted_files):
    files = (
        f"--grpc-server-cert={trusted_files.cert}",
        f"--grpc-server-key={trusted_files.key}",
        f"--grpc-root-cert={trusted_files.ca}",
    )
    with create_triton(repository, "--grpc-use-ssl=true", "--grpc-use-ssl-mutual=true", *files) as triton:
        flags = "--triton", triton.address, "--triton-ca", trusted_files.ca
        authorised_server = start_server(
            repository, *flags, "--triton-cert", trusted_files.cert, "--triton-key", trusted_files.key
        )
        assert collect_bitmaps(authorised_server.generate_glyphs("plain", "永")) == compute_expected_bitmaps("永")
        assert start_server(repository, *flags).start_call("plain", "永").code() == StatusCode.UNAVAILABLE


def test_all_ports_bind_to_loopback_by_default(embedded_server):
    sockets = psutil.Process(embedded_server.process.pid).net_connections()
    hosts = [socket.laddr.ip.removeprefix("::ffff:") for socket in sockets if socket.status == psutil.CONN_LISTEN]
    assert hosts == ["127.0.0.1"] * 2


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
def test_non_loopback_host_requires_authentication_or_insecure(host, trusted_files):
    for settings in ({}, {"tls_cert": trusted_files.cert, "tls_key": trusted_files.key}):
        with pytest.raises(InputError, match="--insecure"):
            require_authentication(ServerSettings(host, **settings))
    for settings in ({"insecure": True}, {"token_file": trusted_files.key}, {"tls_client_ca": trusted_files.ca}):
        require_authentication(ServerSettings(host, **settings))


@pytest.mark.parametrize(
    "case", ["no authentication", "port", "metrics port", "repository", "client CA without certificate"]
)
def test_invalid_flags_fail_startup_with_one_line_error(embedded_server, repository, trusted_files, case):
    flags, expected_phrase = {
        "no authentication": (["--host", "0.0.0.0"], "--insecure"),
        "port": (["--port", embedded_server.ports["grpc"]], "another --port"),
        "metrics port": (["--metrics-port", embedded_server.ports["metrics"]], "another --metrics-port"),
        "repository": (["--repository", repository / "missing"], "not a directory"),
        "client CA without certificate": (["--tls-client-ca", trusted_files.ca], "--tls-cert"),
    }[case]
    command = [*SERVE_COMMAND, "--repository", repository, "--port", 0, "--metrics-port", 0, *flags]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=60)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and expected_phrase in line


def test_invalid_certificate_files_raise_input_error(trusted_files, untrusted_files):
    with pytest.raises(InputError, match="contains no PEM certificate"):
        TlsFiles(ca=trusted_files.key)
    with pytest.raises(InputError, match="not a PEM certificate and its"):
        TlsFiles(cert=trusted_files.cert, key=untrusted_files.key)


def test_token_file_accepts_bom_crlf_and_comments_and_rejects_invalid_content(tmp_path):
    path = tmp_path / "tokens"
    path.write_bytes("\ufeff# 设计\r\n one \r\n\r\ntwo".encode())
    assert read_tokens(path) == ["one", "two"]
    for content in (b"", b"\n# none\n", b"Bearer one", "one".encode("utf-16")):
        path.write_bytes(content)
        with pytest.raises(InputError):
            read_tokens(path)
