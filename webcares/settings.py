"""Django's settings. Those that an operator may change come from the environment."""

import sqlite3
from datetime import timedelta
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from mining.errors import InputError
from webcares.environment import Environment
from webcares.home import prepared_home, secret_key

env = Environment()

HOME = prepared_home()
SECRET_KEY = secret_key(HOME)
DEBUG = env.bool("WEBCARES_DEBUG", default=False)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("WEBCARES_HOSTS", default=[])]
MAX_UPLOAD_BYTES = env.int("WEBCARES_MAX_UPLOAD_GB", default=20) * 2**30
CACHE_MEMORY_BYTES = env.int("WEBCARES_CACHE_MEMORY_MB", default=1024) * 2**20
MOST_VISITS = max(env.int("WEBCARES_MOST_VISITS", default=1_000_000), 100)
CACHE_DISK_BYTES = env.int("WEBCARES_CACHE_DISK_MB", default=4096) * 2**20
REDIS_URL = env.address("REDIS_URL", ("redis", "rediss"))
# Private networks that a crawl started in the browser may reach, such as 10.0.0.0/8.
CRAWL_NETWORKS = env.networks("WEBCARES_CRAWL_NETWORKS")

DATABASES = {
    "default": env.postgresql("DATABASE_URL")
    or {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME / "webcares.sqlite3",
        "CONN_MAX_AGE": 600,  # opening it takes a fifth of a quick request
        "OPTIONS": {
            "timeout": 60,
            # A transaction that begins as a reader fails at once if it later meets a writer.
            "transaction_mode": "IMMEDIATE",
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "webcares.messaging",
    "elearning",
    "reblog",
    "webcares.demo",
    "webcares.reports",
    "webcares.findings",
    "webcares.traffic",
    "webcares.tracking",
    "webcares.clusters",
    "webcares.patterns",
    "webcares.health",
    "webcares.annotation",
    "webcares.structure",
    "webcares.visits",
    "webcares.sources",
    "webcares.logs",
    "webcares.jobs",
    "webcares.sites",
    "webcares.accounts",
    "webcares.portal",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "axes",
    "drf_spectacular_sidecar",
]

# The kit of pages lies below the app that crawls, and so knows this function by name.
PAGE_TITLES = "webcares.structure.snapshots.titles"

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "webcares.server_log.RequestLog",
    "webcares.portal.addresses.without_nul",
    "webcares.api.routing.ApiRouting",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    # Before the CSRF check, which reads the body: a stranger's upload is never unpacked.
    "webcares.portal.guard.Guard",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "webcares.urls"
WSGI_APPLICATION = "webcares.wsgi.application"

# A wheel holds templates/ and static/ inside the package, a checkout beside it.
_package = Path(__file__).parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.static", "webcares.portal.tags"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
STATICFILES_FINDERS = [
    "django.contrib.staticfiles.finders.FileSystemFinder",
    "django.contrib.staticfiles.finders.AppDirectoriesFinder",
    "webcares.portal.finders.PlotlyFinder",
]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 300

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
# By name and address together, so that nobody can lock out a colleague or a whole campus.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_CLIENT_IP_CALLABLE = "webcares.accounts.logins.client_address"
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_ENABLE_RETRY_AFTER_HEADER = True
AXES_DISABLE_ACCESS_LOG = True
AXES_SENSITIVE_PARAMETERS = ["username"]  # people type passwords there
AXES_VERBOSE = False
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"
# Browsers share cookies between the ports of a host, and so with other Django projects.
SESSION_COOKIE_NAME = "webcares_session"
CSRF_COOKIE_NAME = "webcares_csrf"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

# The address at which a proxy in front serves Web-Cares.
PUBLIC_URL = env.origin("WEBCARES_URL")
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    ALLOWED_HOSTS.append(_public.netloc.removesuffix(f":{_public.port}"))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    if _public.scheme == "https":
        SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
        SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
        SECURE_SSL_HOST = _public.netloc
        SECURE_REDIRECT_EXEMPT = ["^health$"]
        SECURE_HSTS_SECONDS = 180 * 24 * 3600
        SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

_smtp = env.smtp("WEBCARES_SMTP_URL")
vars().update(_smtp)
HAS_MAIL = bool(_smtp)
EMAIL_TIMEOUT = 20
_sender = f"Web-Cares <webcares@{urlsplit(PUBLIC_URL).hostname or 'localhost'}>"
DEFAULT_FROM_EMAIL = env.str("WEBCARES_MAIL_FROM", default="") or _sender
PASSWORD_RESET_TIMEOUT = 3600

OIDC_ISSUER = env.issuer("WEBCARES_OIDC_ISSUER")
OIDC_CLIENT_ID = env.str("WEBCARES_OIDC_CLIENT_ID", default="")
OIDC_CLIENT_SECRET = env.str("WEBCARES_OIDC_CLIENT_SECRET", default="")
OIDC_NAME = OIDC_ISSUER and (env.str("WEBCARES_OIDC_NAME", default="") or "single sign-on")
if OIDC_ISSUER and not (OIDC_CLIENT_ID and OIDC_CLIENT_SECRET):
    raise InputError(
        "Single sign-on needs WEBCARES_OIDC_CLIENT_ID and WEBCARES_OIDC_CLIENT_SECRET."
    )
if (HAS_MAIL or OIDC_ISSUER) and not PUBLIC_URL:
    raise InputError("Mail and single sign-on need WEBCARES_URL, the address for their links.")

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema"}
SPECTACULAR_SETTINGS = {
    "TITLE": "Web-Cares",
    "VERSION": "1",
    "DESCRIPTION": (
        "Every table of the pages is a GET here, and every button a POST. "
        "Make a token on the [Account](/account) page, and enter it under Authorize. "
        "Long work answers 202 with a job: ask its `url` until `finished` is true."
    ),
    "SORT_OPERATION_PARAMETERS": False,
    "POSTPROCESSING_HOOKS": [],
}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        # Plotly styles its charts inline, and draws images for download from data and blob URLs.
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:", "blob:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}
DATA_UPLOAD_MAX_NUMBER_FILES = 2000

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "webcares.server_log.Discreet",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "webcares": {
            "level": env.choice("WEBCARES_LOG_LEVEL", ("DEBUG", "INFO", "WARNING", "ERROR"), "INFO")
        },
        "django": {"handlers": []},
        "waitress.queue": {"level": "ERROR"},
    },
}

# How long a page computes before it shows a job, in seconds. None waits to the end.
PAGE_PATIENCE: float | None = env.float("WEBCARES_PAGE_PATIENCE", default=0.22)

CELERY_BROKER_URL = REDIS_URL or "sqla+sqlite:///queue"
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object]
if REDIS_URL:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 3, "socket_keepalive": True}
else:  # The file is not named in the URL, where a `;`, `?` or `%` would cut its path short.
    _queue = partial(sqlite3.connect, HOME / "queue.sqlite3", timeout=30, check_same_thread=False)
    CELERY_BROKER_TRANSPORT_OPTIONS = {"creator": _queue}
if REDIS_URL.startswith("rediss:"):  # Left alone, Celery accepts any certificate.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_PREFETCH_COUNT_REDUCTION = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
