"""Google's token endpoint, its token exchange for federation, and a VM's metadata server."""

import base64
import json
from functools import cache
from urllib.parse import parse_qsl

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from tests.simulator.gce.protocol import build_error
from tests.simulator.server import Response, route

ACCESS_TOKEN = "ya29.simulated-access-token-0123456789abcdef"
SUBJECT_TOKEN = "simulated-subject-token-0123456789abcdef"
AUDIENCE = "//iam.googleapis.com/projects/123456789/locations/global/workloadIdentityPools/ci/providers/ci"
SCOPE_ROOT = "https://www.googleapis.com/auth/"
CLOUD_PLATFORM = f"{SCOPE_ROOT}cloud-platform"
COMPUTE_SCOPES = {CLOUD_PLATFORM, f"{SCOPE_ROOT}compute"}
FLAVOR = {"Metadata-Flavor": "Google"}


@cache
def _get_private_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def _decode(part):
    return base64.urlsafe_b64decode(part + "==")


def _build_oauth_error(code, description):
    return Response(400, {"error": code, "error_description": description})


class Auth:
    def __init__(self, project):
        self.project, self.token_seconds = project, 3599
        # The scopes of each valid token. The simulators of one project can share this.
        self.tokens, self.tokens_issued = {ACCESS_TOKEN: {CLOUD_PLATFORM}}, 0
        # With `granted_permissions` None, the account has every permission that is not denied.
        self.granted_permissions, self.denied_permissions = None, set()

    @property
    def email(self):
        return f"ansible@{self.project}.iam.gserviceaccount.com"

    def create_key(self):
        """Return a service account's key, with no more fields than AWX writes."""
        pem = _get_private_key().private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        return {
            "type": "service_account",
            "private_key": pem.decode(),
            "client_email": self.email,
            "project_id": self.project,
            "token_uri": f"{self.url}/token",
        }

    def create_federation_config(self, subject_token_file):
        """Return a federation configuration, and write the external identity's token to `subject_token_file`."""
        subject_token_file.write_text(SUBJECT_TOKEN)
        return {
            "type": "external_account",
            "audience": AUDIENCE,
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": f"{self.url}/v1/token",
            "credential_source": {"file": str(subject_token_file)},
        }

    def get_vm_environment(self):
        """Return the variables of a process on a VM, which has no credential but the VM's own account."""
        host = self.url.removeprefix("http://")
        return {
            "GCE_API_URL": self.api_url,
            "GCE_METADATA_HOST": host,
            "GCE_METADATA_IP": host,
            "NO_GCE_CHECK": "false",
        }

    def _authenticate(self, call, accepted_scopes):
        if "Authorization" not in call.headers:
            raise build_error(401, "required", "Login Required.")
        if not (scopes := self.tokens.get(call.headers["Authorization"].removeprefix("Bearer "))):
            raise build_error(401, "authError", "Request had invalid authentication credentials.")
        if not scopes & accepted_scopes:
            raise build_error(403, "insufficientPermissions", "Request had insufficient authentication scopes.")

    def _has_permission(self, permission):
        is_granted = self.granted_permissions is None or permission in self.granted_permissions
        return is_granted and permission not in self.denied_permissions

    def _create_token(self, scopes=(CLOUD_PLATFORM,)):
        self.tokens_issued += 1
        token = f"ya29.simulated-issued-token-{self.tokens_issued:016}"
        self.tokens[token] = set(scopes)
        return {"access_token": token, "expires_in": self.token_seconds, "token_type": "Bearer"}

    @route("POST", "/token")
    def create_token(self, call):
        form = dict(parse_qsl(call.raw.decode()))
        if form.get("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer":
            return _build_oauth_error("unsupported_grant_type", "Invalid grant_type.")
        signed, signature = form["assertion"].rsplit(".", 1)
        try:
            _get_private_key().public_key().verify(
                _decode(signature), signed.encode(), padding.PKCS1v15(), hashes.SHA256()
            )
        except InvalidSignature:
            return _build_oauth_error("invalid_grant", "Invalid JWT Signature.")
        claims = json.loads(_decode(signed.split(".")[1]))
        if claims["iss"] != self.email or claims["aud"] != "https://oauth2.googleapis.com/token":
            return _build_oauth_error("invalid_grant", "Invalid grant: account not found")
        scopes = claims.get("scope", "").split()
        if not scopes or not all(scope.startswith(SCOPE_ROOT) for scope in scopes):
            return _build_oauth_error("invalid_scope", "Invalid OAuth scope or ID token audience provided.")
        return self._create_token(scopes)

    @route("POST", "/v1/token")
    def create_federated_token(self, call):
        form = dict(parse_qsl(call.raw.decode()))
        if (form.get("subject_token"), form.get("audience")) != (SUBJECT_TOKEN, AUDIENCE):
            return _build_oauth_error("invalid_grant", "The subject token is not valid for this audience.")
        if CLOUD_PLATFORM not in form.get("scope", "").split():
            return _build_oauth_error("invalid_request", "Scope(s) must be provided.")
        return self._create_token()

    def _serve_metadata(self, call, build_body, content_type="application/json"):
        if call.headers["Metadata-Flavor"] != "Google":
            return Response(403, b"Missing Metadata-Flavor:Google header.", {"Content-Type": "text/html"})
        return Response(200, build_body(), {**FLAVOR, "Content-Type": content_type})

    @route("GET", "/")
    def get_metadata_root(self, call):
        return self._serve_metadata(call, lambda: b"computeMetadata/\n", "application/text")

    @route("GET", "/computeMetadata/v1/project/project-id")
    def get_metadata_project(self, call):
        return self._serve_metadata(call, self.project.encode, "application/text")

    @route("GET", "/computeMetadata/v1/instance/service-accounts/{}/")
    def get_metadata_account(self, call, _account):
        return self._serve_metadata(call, lambda: {"email": self.email, "scopes": [CLOUD_PLATFORM]})

    @route("GET", "/computeMetadata/v1/instance/service-accounts/{}/token")
    def get_metadata_token(self, call, _account):
        return self._serve_metadata(call, self._create_token)
