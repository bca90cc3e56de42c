//! What each provider's kubelet keeps back, by its published formula.
//!
//! - EKS: `KubeReserved` in <https://github.com/awslabs/amazon-eks-ami>
//! - GKE: <https://cloud.google.com/kubernetes-engine/docs/concepts/plan-node-sizes>
//! - AKS, from 1.29: <https://learn.microsoft.com/azure/aks/node-resource-reservations>

use super::table::{Machine, Provider};
use crate::quantity::Quantity;

/// The kernel's own share of the memory differs from one image to the next.
const MEMORY_MARGIN_PERCENT: i64 = 5;
const EVICTION_MEBIBYTES: i64 = 100;
const USUAL_POD_SLOTS: i64 = 110;
const MOST_POD_SLOTS: i64 = 250;
/// AKS keeps memory for each slot, and with this network plug-in it has the fewest.
const FEWEST_AKS_POD_SLOTS: i64 = 30;
const GPU: &str = "nvidia.com/gpu";

pub type Sizes = Vec<(&'static str, Quantity)>;

/// What a node offers to pods.
#[derive(Debug, Clone)]
pub struct Allocatable {
    pub likely: Sizes,
    /// No node of the type offers more, so only a stall on these sizes is certain. What is not
    /// listed has no bound.
    pub most: Sizes,
}

impl Machine {
    /// `pod_slots` is the kubelet's `maxPods`, if that is set.
    pub fn estimate(self, pod_slots: Option<i64>) -> Allocatable {
        let likely_slots = pod_slots.unwrap_or(self.usual_pod_slots());
        let fewest_slots = match self.provider {
            Provider::Aks => pod_slots.unwrap_or(FEWEST_AKS_POD_SLOTS),
            _ => likely_slots,
        };
        let most_memory = self.memory(fewest_slots) + self.mebibytes * MEMORY_MARGIN_PERCENT / 100;
        let cpu = Quantity::ONE.with_millis((self.cpus * 1000 - self.reserved_millicores()).into());

        let sizes = |mebibytes: i64, slots: i64| {
            vec![
                ("cpu", cpu),
                ("memory", Quantity::mebibytes(mebibytes.max(0))),
                ("pods", Quantity::whole(slots)),
            ]
        };
        let mut estimate = Allocatable {
            likely: sizes(self.memory(likely_slots), likely_slots),
            most: sizes(
                most_memory,
                pod_slots.unwrap_or(MOST_POD_SLOTS.max(self.addresses)),
            ),
        };

        // A device plug-in may offer one GPU several times, and GKE attaches GPUs to any N1 machine.
        // The table lacks the counts of its newest A and G machines.
        let may_have_gpus = self.provider == Provider::Gke
            && (self.name.starts_with("n1-") || self.name.starts_with(['a', 'g']));
        if self.gpus > 0 {
            estimate.likely.push((GPU, Quantity::whole(self.gpus)));
        } else if !may_have_gpus {
            estimate.likely.push((GPU, Quantity::ZERO));
            estimate.most.push((GPU, Quantity::ZERO));
        }
        estimate
    }

    fn usual_pod_slots(self) -> i64 {
        match self.provider {
            Provider::Eks if self.cpus < 30 => self.addresses.min(USUAL_POD_SLOTS),
            Provider::Eks => self.addresses.min(MOST_POD_SLOTS),
            Provider::Gke | Provider::Aks => USUAL_POD_SLOTS,
        }
    }

    fn reserved_millicores(self) -> i64 {
        let millicores = self.cpus * 1000;

        match self.provider {
            Provider::Gke if matches!(self.name, "e2-micro" | "e2-small" | "e2-medium") => 1060,
            Provider::Eks | Provider::Gke => in_brackets(
                millicores,
                &[(1000, 600), (1000, 100), (2000, 50), (i64::MAX, 25)],
            ),
            Provider::Aks => in_brackets(
                millicores,
                &[(1000, 600), (1000, 400), (2000, 200), (i64::MAX, 100)],
            ),
        }
    }

    /// The allocatable mebibytes. An m5.large has 8192, of which its kernel leaves 7735, and with 29
    /// slots its kubelet keeps 574 and 100 more.
    fn memory(self, pod_slots: i64) -> i64 {
        let nominal = self.mebibytes;

        let (capacity, reserved) = match self.provider {
            Provider::Eks => (nominal * 965 / 1000 - 170, 255 + 11 * pod_slots),
            Provider::Gke if nominal < 1024 => (nominal * 98 / 100 - 90, 255),
            Provider::Gke => {
                let brackets = [
                    (4096, 2500),
                    (4096, 2000),
                    (8192, 1000),
                    (114_688, 600),
                    (i64::MAX, 200),
                ];
                (nominal * 98 / 100 - 90, in_brackets(nominal, &brackets))
            }
            Provider::Aks => (
                nominal * 98 / 100 - 90,
                (20 * pod_slots + 50).min(nominal / 4),
            ),
        };
        capacity - reserved - EVICTION_MEBIBYTES
    }
}

/// Takes a share of each part of an amount in turn. Each bracket has its size, and its share in
/// hundredths of a percent.
fn in_brackets(mut amount: i64, brackets: &[(i64, i64)]) -> i64 {
    let mut taken = 0;

    for &(size, share) in brackets {
        taken += amount.min(size) * share;
        amount -= amount.min(size);
    }
    taken / 10_000
}
