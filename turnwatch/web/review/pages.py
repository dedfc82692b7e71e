"""The review pages. Each form posts here, and is answered with a redirect."""

from __future__ import annotations

import glob
import re
import time
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from turnwatch.alerting.holds import active_holds
from turnwatch.web.access import SESSION_COOKIE, SESSION_SECONDS, is_token, may_review, new_session
from turnwatch.web.review import api, queries
from turnwatch.web.review.remedies import remedies
from turnwatch.web.review.rendering import templates
from turnwatch.web.submission import Serving

router = APIRouter(dependencies=[Depends(may_review)], include_in_schema=False)
public = APIRouter(include_in_schema=False)

_NAME_COOKIE = "turnwatch_reviewer"
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*").fullmatch


def render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    reviewer = unquote(request.cookies.get(_NAME_COOKIE, ""))
    is_signed_in = SESSION_COOKIE in request.cookies
    page = templates.get_template(template).render(
        reviewer=reviewer, signed_in=is_signed_in, path=request.url.path, **values
    )
    return HTMLResponse(page, status)


def _go_to(path: str, reviewer: str = "") -> Response:
    response = RedirectResponse(path if _OWN_PATH(path) else "/", 303)
    if reviewer:
        response.set_cookie(_NAME_COOKIE, quote(reviewer), max_age=365 * 86_400, httponly=True)
    return response


@public.post("/sign-in")
def sign_in(
    request: Request,
    service: Serving,
    token: Annotated[str, Form()],
    by: Annotated[str, Form(max_length=256)] = "",
    then: Annotated[str, Form()] = "/",
) -> Response:
    own = service.settings.review_token
    if own is None or not is_token(own, token.strip()):
        return render(
            request, "sign_in.html", 401, then=then, problem="That is not the review token."
        )
    response = _go_to(then, by.strip())
    is_https = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        SESSION_COOKIE, new_session(own), max_age=SESSION_SECONDS, httponly=True, secure=is_https
    )
    return response


@public.post("/sign-out")
def sign_out() -> Response:
    response = _go_to("/")
    response.delete_cookie(SESSION_COOKIE)
    return response


@router.get("/")
def overview(request: Request, service: Serving, days: api.Days = 1) -> Response:
    return render(request, "overview.html", days=days, overview=api.overview(service, days))


@router.get("/findings")
def queue(
    request: Request, service: Serving, filters: Annotated[queries.Filters, Query()]
) -> Response:
    found = api.list_findings(service, filters)
    return render(request, "queue.html", queue=found, filters=filters)


@router.get("/findings/next")
def next_finding(service: Serving) -> Response:
    """The gravest, newest finding that awaits a review."""
    for severity in ("P1", "P2", "P3"):
        if entries := api.list_findings(service, queries.Filters(severity=severity)).entries:
            return _go_to(f"/findings/{entries[0].finding.id}")
    return _go_to("/findings")


@router.get("/findings/{finding_id}")
def finding(request: Request, service: Serving, finding_id: api.Id) -> Response:
    dossier = api.get_finding(service, finding_id)
    return render(request, "finding.html", dossier=dossier, remedies=remedies(dossier.finding))


@router.post("/findings/{finding_id}/review")
def review(
    service: Serving, finding_id: api.Id, form: Annotated[api.NewReview, Form()]
) -> Response:
    api.review_finding(service, finding_id, form)
    return _go_to(f"/findings/{finding_id}#review", form.by)


@router.post("/mutes")
def mute(service: Serving, form: Annotated[api.NewMute, Form()]) -> Response:
    names = {name: glob.escape(getattr(form, name)) for name in ("agent", "action", "tool")}
    api.add_mute(service, form.model_copy(update=names))
    return _go_to("/#quiet", form.by)


@router.post("/mutes/{mute_id}/lift")
def lift_mute(service: Serving, mute_id: api.Id) -> Response:
    api.lift_mute(service, mute_id)
    return _go_to("/")


@router.get("/incidents/{incident_id}")
def incident(request: Request, service: Serving, incident_id: api.Id) -> Response:
    shown = api.get_incident(service, incident_id)
    filters = queries.Filters(status="all", incident=incident_id)
    with service.ledger.read() as connection:
        holds = active_holds(connection, time.time())
    hold = next(
        (h for h in holds if (h.agent, h.action) == (shown["agent"], shown["action"])), None
    )
    found = api.list_findings(service, filters)
    return render(request, "incident.html", incident=shown, hold=hold, queue=found, filters=filters)


@router.post("/incidents/{incident_id}/close")
def close(service: Serving, incident_id: api.Id, form: Annotated[api.Signed, Form()]) -> Response:
    api.close_incident(service, incident_id, form)
    return _go_to(f"/incidents/{incident_id}", form.by)


@router.post("/incidents/{incident_id}/hold")
def hold(service: Serving, incident_id: api.Id, form: Annotated[api.NewHold, Form()]) -> Response:
    api.place_hold(service, form)
    return _go_to(f"/incidents/{incident_id}", form.by)


@router.post("/holds/lift")
def lift_hold(service: Serving, form: Annotated[api.Held, Form()]) -> Response:
    api.lift_hold(service, form)
    return _go_to("/")


def failure_page(request: Request, status: int, problem: str) -> Response:
    if status == 401:
        then = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        return render(
            request, "sign_in.html", 401, then=then if request.method == "GET" else "/", problem=""
        )
    return render(request, "failure.html", status, problem=problem)
