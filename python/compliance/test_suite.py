import provisioning  # noqa: F401
from sqlalchemy.testing.suite import *
