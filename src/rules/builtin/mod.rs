//! The built-in rules: one file each, and one table.

mod circular_dependency;
mod claim_blocks_wave;
mod concurrent_rollouts;
mod config_change_does_not_roll;
mod dead_nodes_block_daemonset;
mod displaces_pods;
mod drain_causes_outage;
mod drain_hangs;
mod drain_meets_protected_pod;
mod duplicate_object;
mod hook_deletes_namespace;
mod image_does_not_roll;
mod immutable_field_changed;
mod invalid_image;
mod invalid_workload;
mod killed_before_ready;
mod leaves_volume_zone;
mod limit_range_violation;
mod low_headroom;
mod merged_documents;
mod missing_config_key;
mod missing_dependency;
mod missing_namespace;
mod missing_reference;
mod needs_later_object;
mod needs_spare_node;
mod no_node_pool_fits;
mod no_room_to_surge;
mod node_throttled;
mod oversized_request;
mod pdb_blocks_drain;
mod pdb_overlap;
mod pdb_selects_nothing;
mod placeholder_value;
mod platform_may_refuse_pod;
mod pod_never_starts;
mod pod_security_violation;
mod policy_not_evaluated;
mod policy_refuses_object;
mod policy_refuses_pod;
mod probe_port_mismatch;
mod progress_deadline_too_short;
mod quota_deadlock;
mod quota_exceeded;
mod quota_requires_resources;
mod quota_throttled;
mod removed_api_version;
mod replicas_fight_autoscaler;
mod rollout_not_awaited;
mod rollout_paused;
mod stuck_now;
mod suspicious_quantity;
mod sync_refused;
mod timeout_too_short;
mod traffic_misses_new_pods;
mod unknown_field;
mod unschedulable_pod;
mod update_may_be_refused;
mod version_in_selector;
mod volume_held_by_old_pod;
mod wait_passes_too_early;
mod waits_for_later_hook;
mod waits_for_new_node;

use super::rule::Check::{Namespace, Repository, Target, Upgrade};
use super::rule::Rule;
use super::rule::RuleInput::{
    Change, Drain, Headroom, LimitRange, NoNodes, Nodes, PodSecurityLevel, Policy, Quota, Timeout,
};

pub const UNUSED_SUPPRESSION: &str = "unused-suppression";

macro_rules! rule {
    ($id:literal, $checks:expr) => {
        Rule {
            id: $id,
            page: include_str!(concat!("../../../rules/", $id, ".yaml")),
            checks: $checks,
            needs: &[],
        }
    };
}

pub(super) const RULES: &[Rule] = &[
    rule!("circular-dependency", &[Target(circular_dependency::check)]),
    rule!("claim-blocks-wave", &[Target(claim_blocks_wave::check)]),
    rule!(
        "concurrent-rollouts",
        &[Namespace(concurrent_rollouts::check)]
    )
    .needing(&[Change]),
    rule!(
        "config-change-does-not-roll",
        &[Namespace(config_change_does_not_roll::check)]
    )
    .needing(&[Change]),
    rule!(
        "dead-nodes-block-daemonset",
        &[Namespace(dead_nodes_block_daemonset::check)]
    )
    .needing(&[Nodes]),
    rule!(
        "drain-causes-outage",
        &[Upgrade(drain_causes_outage::check)]
    )
    .needing(&[Drain]),
    rule!("drain-hangs", &[Upgrade(drain_hangs::check)]).needing(&[Drain]),
    rule!(
        "drain-meets-protected-pod",
        &[Upgrade(drain_meets_protected_pod::check)]
    )
    .needing(&[Drain]),
    rule!("duplicate-object", &[Target(duplicate_object::check)]),
    rule!(
        "hook-deletes-namespace",
        &[Target(hook_deletes_namespace::check)]
    ),
    rule!(
        "image-does-not-roll",
        &[Namespace(image_does_not_roll::check)]
    )
    .needing(&[Change]),
    rule!(
        "immutable-field-changed",
        &[Target(immutable_field_changed::check)]
    )
    .needing(&[Change]),
    rule!("invalid-image", &[Namespace(invalid_image::check)]),
    rule!("invalid-workload", &[Target(invalid_workload::check)]),
    rule!(
        "killed-before-ready",
        &[Namespace(killed_before_ready::check)]
    ),
    rule!("displaces-pods", &[Namespace(displaces_pods::check)]).needing(&[Nodes]),
    rule!(
        "leaves-volume-zone",
        &[Namespace(leaves_volume_zone::check)]
    )
    .needing(&[Change]),
    rule!(
        "limit-range-violation",
        &[Namespace(limit_range_violation::check)]
    )
    .needing(&[LimitRange]),
    rule!(
        "low-headroom",
        &[
            Namespace(low_headroom::check_quotas),
            Target(low_headroom::check_pools)
        ]
    )
    .needing(&[Headroom]),
    rule!("merged-documents", &[Target(merged_documents::check)]),
    rule!(
        "missing-config-key",
        &[Namespace(missing_config_key::check)]
    ),
    rule!(
        "missing-reference",
        &[
            Namespace(missing_reference::check),
            Namespace(missing_namespace::check),
            Target(missing_dependency::check)
        ]
    ),
    rule!("needs-later-object", &[Target(needs_later_object::check)]),
    rule!("needs-spare-node", &[Namespace(needs_spare_node::check)]).needing(&[NoNodes]),
    rule!("no-node-pool-fits", &[Namespace(no_node_pool_fits::check)]).needing(&[NoNodes]),
    rule!("no-room-to-surge", &[Namespace(no_room_to_surge::check)]).needing(&[Nodes]),
    rule!("node-throttled", &[Namespace(node_throttled::check)]).needing(&[Nodes]),
    rule!("oversized-request", &[Namespace(oversized_request::check)]).needing(&[NoNodes]),
    rule!("pdb-blocks-drain", &[Namespace(pdb_blocks_drain::check)]),
    rule!("pdb-overlap", &[Namespace(pdb_overlap::check)]),
    rule!(
        "pdb-selects-nothing",
        &[Namespace(pdb_selects_nothing::check)]
    ),
    rule!("placeholder-value", &[Namespace(placeholder_value::check)]),
    rule!(
        "platform-may-refuse-pod",
        &[Namespace(platform_may_refuse_pod::check)]
    ),
    rule!("pod-never-starts", &[Namespace(pod_never_starts::check)]),
    rule!(
        "pod-security-violation",
        &[Namespace(pod_security_violation::check)]
    )
    .needing(&[PodSecurityLevel]),
    rule!(
        "policy-not-evaluated",
        &[Target(policy_not_evaluated::check)]
    )
    .needing(&[Policy]),
    rule!(
        "policy-refuses-object",
        &[Namespace(policy_refuses_object::check)]
    )
    .needing(&[Policy]),
    rule!(
        "policy-refuses-pod",
        &[Namespace(policy_refuses_pod::check)]
    )
    .needing(&[Policy]),
    rule!(
        "probe-port-mismatch",
        &[Namespace(probe_port_mismatch::check)]
    ),
    rule!(
        "progress-deadline-too-short",
        &[Namespace(progress_deadline_too_short::check)]
    ),
    rule!("quota-deadlock", &[Namespace(quota_deadlock::check)]).needing(&[Quota]),
    rule!("quota-exceeded", &[Namespace(quota_exceeded::check)]).needing(&[Quota]),
    rule!(
        "quota-requires-resources",
        &[Namespace(quota_requires_resources::check)]
    )
    .needing(&[Quota]),
    rule!(
        "quota-throttled",
        &[
            Namespace(quota_throttled::check),
            Namespace(quota_throttled::check_when_busy)
        ]
    )
    .needing(&[Quota]),
    rule!(
        "removed-api-version",
        &[Namespace(removed_api_version::check)]
    ),
    rule!(
        "replicas-fight-autoscaler",
        &[Namespace(replicas_fight_autoscaler::check)]
    ),
    rule!(
        "rollout-not-awaited",
        &[
            Repository(rollout_not_awaited::check_pipelines),
            Namespace(rollout_not_awaited::check_objects)
        ]
    ),
    rule!("rollout-paused", &[Namespace(rollout_paused::check)]),
    rule!("stuck-now", &[Namespace(stuck_now::check)]).needing(&[Change]),
    rule!(
        "suspicious-quantity",
        &[Namespace(suspicious_quantity::check)]
    ),
    rule!("sync-refused", &[Target(sync_refused::check)]),
    rule!("timeout-too-short", &[Namespace(timeout_too_short::check)]).needing(&[Timeout]),
    rule!(
        "traffic-misses-new-pods",
        &[Namespace(traffic_misses_new_pods::check)]
    ),
    rule!("unknown-field", &[Namespace(unknown_field::check)]),
    rule!("unschedulable-pod", &[Namespace(unschedulable_pod::check)]).needing(&[Nodes]),
    // It needs every other rule's findings, so `check::suppress` reports it.
    rule!("unused-suppression", &[]),
    rule!(
        "update-may-be-refused",
        &[Target(update_may_be_refused::check)]
    )
    .needing(&[Change]),
    rule!("version-in-selector", &[Target(version_in_selector::check)]),
    rule!(
        "volume-held-by-old-pod",
        &[Namespace(volume_held_by_old_pod::check)]
    ),
    rule!(
        "wait-passes-too-early",
        &[Namespace(wait_passes_too_early::check)]
    ),
    rule!(
        "waits-for-later-hook",
        &[Target(waits_for_later_hook::check)]
    ),
    rule!(
        "waits-for-new-node",
        &[Namespace(waits_for_new_node::check)]
    )
    .needing(&[Nodes]),
];

/// These are about how a manifest is written or deployed, which a dump does not show.
pub(super) const FOR_MANIFESTS: &[&str] = &[
    "missing-reference",
    "needs-later-object",
    "pdb-selects-nothing",
    "placeholder-value",
    "replicas-fight-autoscaler",
    "rollout-not-awaited",
    "unknown-field",
];
