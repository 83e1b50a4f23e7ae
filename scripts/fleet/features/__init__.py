"""What the chaos run drives. Each feature is one module, with its app files, its client and its checks."""

from . import (
    children,
    conversations,
    deletions,
    effects,
    handlers,
    ledger,
    refusals,
    runs,
    schedules,
    tenants,
    users,
    webhooks,
    workflows,
)

FEATURES = [
    conversations.FEATURE,
    runs.FEATURE,
    workflows.FEATURE,
    handlers.FEATURE,
    children.FEATURE,
    effects.FEATURE,
    deletions.FEATURE,
    users.FEATURE,
    refusals.FEATURE,
    tenants.FEATURE,
    schedules.FEATURE,
    webhooks.FEATURE,
    ledger.FEATURE,
]
