from django.contrib.auth.views import LogoutView
from django.urls import include, path

from casework.console.pages import (
    accounts,
    agent,
    budget,
    case,
    changes,
    documents,
    editor,
    home,
    imports,
    inbox,
    process,
    queue,
    request,
    run,
    value,
    work,
)

in_workspace = [
    path("", home.HomePage.as_view(), name="home"),
    path("inbox/", inbox.InboxPage.as_view(), name="inbox"),
    path("requests/<uuid:id>/", request.RequestPage.as_view(), name="request"),
    path("agents/<slug:slug>/work/", work.WorkPage.as_view(), name="work"),
    path("queues/<slug:slug>/", queue.QueuePage.as_view(), name="queue"),
    path("cases/<uuid:id>/", case.CasePage.as_view(), name="case"),
    path("cases/<uuid:id>/data/", value.CaseDataPage.as_view(), name="case-data"),
    path("cases/<uuid:id>/events/<int:seq>/", value.EventDetailPage.as_view(), name="event-detail"),
    path("runs/<uuid:id>/", run.RunPage.as_view(), name="run"),
    path("runs/<uuid:id>/steps/<int:number>/", value.StepDetailPage.as_view(), name="step-detail"),
    path("runs/<uuid:id>/calls/<uuid:call>/", run.CallDetailPage.as_view(), name="call-detail"),
    path("agents/<slug:slug>/", agent.AgentPage.as_view(), name="agent"),
    path("agents/<slug:slug>/edit/", editor.EditorPage.as_view(), name="agent-editor"),
    path("agents/<slug:slug>/changes/", changes.ChangesPage.as_view(), name="agent-changes"),
    path("new-agent/", editor.EditorPage.as_view(), name="new-agent"),
    path("documents/", documents.DocumentsPage.as_view(), name="documents"),
    path("documents/<slug:slug>/", documents.DocumentPage.as_view(), name="document"),
    path("new-document/", documents.DocumentPage.as_view(), name="new-document"),
    path("budget/", budget.BudgetPage.as_view(), name="budget"),
    path("imports/<uuid:id>/", imports.ImportPage.as_view(), name="import"),
    path("process/", process.ProcessPage.as_view(), name="process"),
]

urlpatterns = [
    path("", accounts.workspaces, {"choose": False}),
    path("workspaces/", accounts.workspaces, {"choose": True}, name="workspaces"),
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-in/<slug:token>/", accounts.SignInByLink.as_view(), name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", accounts.Password.as_view(), name="password"),
    path("w/<slug:workspace>/", include(in_workspace)),
]
