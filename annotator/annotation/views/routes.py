"""The one blueprint that the feature's view modules add their routes to."""

from flask import Blueprint

blueprint = Blueprint("annotation", __name__, url_prefix="/annotation")
