import pytest


@pytest.fixture
def person(http):
    """Gives someone a role in the default collection. Returns their request headers."""

    def enrol(name, role):
        assert http.post("/people", json={"name": name, "role": role}).status_code == 200
        token = http.post("/tokens", json={"person": name}).json()["token"]
        return {"Authorization": f"Bearer {token}"}

    return enrol
