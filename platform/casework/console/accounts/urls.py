from django.contrib.auth.views import LogoutView
from django.urls import path

from casework.console.accounts import views

urlpatterns = [
    path("", views.workspaces, {"choose": False}),
    path("workspaces/", views.workspaces, {"choose": True}, name="workspaces"),
    path("sign-in/", views.SignIn.as_view(), name="sign-in"),
    path("sign-in/<slug:token>/", views.SignInByLink.as_view(), name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", views.Password.as_view(), name="password"),
]
