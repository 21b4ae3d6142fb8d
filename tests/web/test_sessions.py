import pytest
from msgspec.structs import replace

from facetry.domain.people import ADMIN
from facetry.domain.times import SECOND
from facetry.service.collaboration import people, sessions
from facetry.service.runtime import Runtime
from facetry_workers.api import build_api
from facetry_workers.web.signing_in import admin_link
from support.desk import Desk
from support.site import TOKEN
from support.web import Visitor, token_for, words


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database()
    return None


def is_signed_in(visitor):
    return visitor.get("explore").status_code == 200


def later(runtime, seconds):
    moment = runtime.now() + seconds * SECOND
    runtime.now = lambda: moment


def with_cookie(api, secret):
    visitor = Visitor(api)
    visitor.client.cookies.clear()
    visitor.client.cookies["facetry_session"] = secret
    return visitor


def test_a_wrong_token_is_refused_with_the_cause(api):
    visitor = Visitor(api)
    refusal = visitor.sign_in("guess")
    assert refusal.status_code == 401
    assert "unknown, or has been revoked" in refusal.text
    assert not is_signed_in(visitor)


def test_the_cookie_is_new_and_guarded_and_does_not_hold_the_token(api):
    visitor = Visitor(api)
    before = visitor.client.cookies["facetry_session"]
    cookie = visitor.sign_in(f" {TOKEN}\n").headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax", "Path=/app"} <= set(cookie.split("; "))
    assert TOKEN not in cookie
    assert not is_signed_in(with_cookie(api, before))
    assert (
        "Secure" in Visitor(api, origin="https://testserver").sign_in(TOKEN).headers["set-cookie"]
    )


def test_a_session_holds_in_another_process_until_the_admin_token_changes(runtime, admin):
    secret = admin.client.cookies["facetry_session"]
    for token, holds in ((TOKEN, True), ("another token", False)):
        other = Runtime(replace(runtime.settings, admin_token=token))
        assert is_signed_in(with_cookie(build_api(other), secret)) is holds
        other.close()


def test_revoking_a_token_ends_its_sessions(runtime, api):
    made = token_for(runtime, "editor")
    visitor = Visitor(api, made.token)
    assert is_signed_in(visitor)
    people.revoke_token(runtime, "default", made.number, ADMIN)
    assert not is_signed_in(visitor)


def test_signing_out_ends_the_session_for_any_copy_of_the_cookie(api, admin):
    copy = with_cookie(api, admin.client.cookies["facetry_session"])
    admin.post("sign-out")
    assert not is_signed_in(copy)


def test_a_session_expires(runtime, admin):
    later(runtime, sessions.SESSION_SECONDS + 1)
    assert not is_signed_in(admin)


def test_a_link_works_once_and_briefly_and_is_no_session_itself(runtime, api):
    code, late = (admin_link(runtime, "http://testserver").split("#")[1] for _ in range(2))
    assert not is_signed_in(with_cookie(api, code))
    assert is_signed_in(Visitor(api, code))
    assert Visitor(api).sign_in(code).status_code == 401
    assert Visitor(api).sign_in(Visitor(api, TOKEN).client.cookies["facetry_session"]).is_error
    later(runtime, sessions.LINK_SECONDS + 1)
    assert "expired" in Visitor(api).sign_in(late).text


def test_signing_in_leads_back_to_the_page_and_never_to_another_site(api):
    visitor = Visitor(api)
    form = visitor.follow(visitor.get("explore", q="red wine"))
    (wanted,) = form.xpath("//input[@name='next']/@value")
    assert visitor.sign_in(TOKEN, next=wanted).headers["location"] == "/app/explore?q=red+wine"
    for hostile in ("//example.org", "https://example.org/?", "../api/me?", "a?\r\nb: c"):
        assert visitor.sign_in(TOKEN, next=hostile).headers["location"] == "/app/"


def test_a_form_from_a_neighbouring_site_is_refused_even_with_the_right_token(api):
    visitor = Visitor(api)
    visitor.client.headers["Sec-Fetch-Site"] = "same-site"
    assert visitor.sign_in(TOKEN).status_code == 403


def test_a_stranger_cannot_send_a_large_form(api):
    assert Visitor(api).sign_in("x" * 2**21).status_code == 413


def test_a_collection_s_admin_cannot_tell_which_other_names_are_taken(runtime, api):
    Desk(runtime, "secrets").submit({"text": "about secrets"})
    visitor = Visitor(api, token_for(runtime, "admin").token)
    for name in ("secrets", "absent"):
        assert visitor.post("collections", name=name).status_code == 403


def test_a_person_sees_only_their_own_collections(runtime, api, admin):
    for name in ("letters/1900", "secrets"):
        Desk(runtime, name).submit({"text": f"about {name}"})
    reader = Visitor(api, token_for(runtime, "reader", collection="letters/1900").token)
    assert "about letters" in words(page := reader.read("explore"))
    assert page.xpath("//*[@id='collections']//a/text()") == ["letters/1900"]
    assert reader.get("explore", collection="secrets").status_code == 403
    assert "about secrets" in words(admin.read("explore", collection="secrets"))
