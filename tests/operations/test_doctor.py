import pytest

from facetry.service.running.doctor import examine
from support.servers import free_port


@pytest.fixture
def diagnose(tmp_path):
    def diagnose(**settings):
        named = {f"FACETRY_{name}": value for name, value in settings.items()}
        findings = examine({"FACETRY_DATA": str(tmp_path / "data")} | named)
        return "\n".join(f"{f.level} {f.subject}: {f.message}" for f in findings)

    return diagnose


def test_a_redis_that_evicts_or_forgets_is_named_with_the_remedy(diagnose, redis_server):
    redis_server.client.config_set("maxmemory-policy", "allkeys-lru")
    said = diagnose(REDIS_URL=redis_server.url)
    assert "failure Redis: Under `allkeys-lru`" in said
    assert "Set `appendonly yes`" in said
    redis_server.client.config_set("maxmemory-policy", "noeviction", "appendonly", "yes")
    assert "fine Redis" in diagnose(REDIS_URL=redis_server.url)


def test_a_postgresql_that_does_not_sync_is_a_failure(diagnose, postgres):
    said = diagnose(DATABASE_URL=postgres.new_database())
    assert "failure database: PostgreSQL can lose what it has committed. Set `fsync = on`" in said
    assert "Set FACETRY_ADMIN_TOKEN" in said


@pytest.mark.parametrize(
    ("name", "scheme"), [("REDIS", "redis"), ("BROKER", "amqp"), ("DATABASE", "postgresql")]
)
@pytest.mark.parametrize("password", ["hidden", "hidden/hidden"])
def test_a_server_that_is_not_there_is_named_without_its_password(diagnose, name, scheme, password):
    said = diagnose(**{f"{name}_URL": f"{scheme}://user:{password}@127.0.0.1:{free_port()}/0"})
    assert "failure" in said
    assert f"FACETRY_{name}_URL" in said
    assert "hidden" not in said


def test_a_broker_of_an_unknown_kind_is_a_failure(diagnose):
    said = diagnose(BROKER_URL="rabbitmq://127.0.0.1")
    assert "failure broker: FACETRY_BROKER_URL names no broker" in said


def test_slips_in_the_settings_and_open_files_are_warnings(diagnose, tmp_path):
    diagnose()
    (tmp_path / "data" / "facetry.db").chmod(0o644)
    said = diagnose(REDIS_ULR="x", ADMIN_TOKEN="admin")
    for words in ("Did you mean FACETRY_REDIS_URL?", "short enough to guess", "chmod 600"):
        assert words in said
    assert "failure" not in said


def test_the_command_exits_with_1_only_on_a_failure(site):
    assert "Start `facetry serve`" in site.run("doctor")
    site.env["FACETRY_STREAM_LENGTH"] = "many"
    assert site.attempt("doctor").returncode == 1
