"""Servers that speak only TLS, under a certificate made for the test."""

import shutil
import subprocess

import psycopg
import pytest
from celery import Celery

from facetry.domain.errors import Unavailable
from facetry.service.running import brokers
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from support.servers import Redis, eventually, free_port, program


@pytest.fixture
def certificate(tmp_path):
    files = tmp_path / "server.crt", tmp_path / "server.key"
    command = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1"]
    command += ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        [*command, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True
    )
    return files


@pytest.fixture
def tls_redis(tmp_path, certificate):
    port = free_port()
    options = ["--tls-port", str(port), "--tls-auth-clients", "no"]
    options += ["--tls-cert-file", certificate[0], "--tls-key-file", certificate[1]]
    server = Redis(tmp_path, *options)
    server.tls_url = f"rediss://127.0.0.1:{port}/0"
    yield server
    server.stop()


@pytest.fixture
def tls_postgres(postgres, certificate):
    for file in certificate:
        copy = shutil.copy(file, postgres.folder)
        if postgres.user:
            shutil.chown(copy, postgres.user)
    with psycopg.connect(postgres.url, autocommit=True) as admin:
        admin.execute("ALTER SYSTEM SET ssl = on")
        admin.execute("SELECT pg_reload_conf()")
        eventually(lambda: admin.execute("SHOW ssl").fetchone() == ("on",))
        yield f"{postgres.new_database()}?sslmode=verify-full&sslrootcert={certificate[0]}"
        admin.execute("ALTER SYSTEM RESET ssl")
        admin.execute("SELECT pg_reload_conf()")


def test_every_role_works_over_tls(site, tls_redis, tls_postgres, certificate):
    site.env["FACETRY_REDIS_URL"] = f"{tls_redis.tls_url}?ssl_ca_certs={certificate[0]}"
    site.env["FACETRY_DATABASE_URL"] = tls_postgres
    site.start("worker", "--queue", "intake")
    site.start("stream")
    tls_redis.client.xadd("facetry:documents", {"id": "streamed", "text": "words"})
    producer = Celery(broker=tls_redis.url, backend=tls_redis.url, set_as_current=False)
    task = producer.send_task("facetry.submit", [[{"text": "words"}]], queue="facetry.intake")
    assert len(task.get(240)) == 1
    eventually(lambda: tls_redis.client.xlen("facetry:suggestions"), 240)
    overview = site.json("overview")
    assert (overview["outages"], overview["collections"][0]["status"]["documents"]) == ([], 2)


def test_a_certificate_that_nobody_vouches_for_is_refused(tls_redis, tmp_path):
    url = tls_redis.tls_url
    settings = Settings(tmp_path / "data", redis_url=url, broker_url=url)
    with pytest.raises(Unavailable, match="certificate"):
        brokers.reaching_broker(brokers.celery_app(settings)).__enter__()
    runtime = Runtime(settings)
    with pytest.raises(Unavailable, match="certificate"), brokers.reaching_redis(runtime) as redis:
        redis.ping()
    runtime.close()
