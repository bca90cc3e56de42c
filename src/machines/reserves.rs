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

#[cfg(test)]
mod tests {
    use super::*;

    /// The allocatable millicores and mebibytes of real Nodes. They are the highest that 2i2c recorded
    /// in `instance_capacities.yaml` of <https://github.com/2i2c-org/infrastructure> (BSD-3-Clause).
    const REAL_NODES: &[(&str, i64, i64)] = &[
        ("n2-highmem-2", 1930, 13286),
        ("n2-highmem-4", 3920, 28404),
        ("n2-highmem-8", 7910, 58644),
        ("n2-highmem-16", 15890, 119348),
        ("n2-highmem-32", 31850, 245841),
        ("n1-standard-2", 1930, 5615),
        ("n1-standard-8", 7910, 26509),
        ("n1-standard-16", 15890, 54857),
        ("n1-standard-32", 31850, 111644),
        ("n1-standard-64", 63770, 229835),
        ("r5.xlarge", 3920, 30635),
        ("r5.2xlarge", 7910, 62506),
        ("r5.4xlarge", 15890, 124420),
        ("r5.16xlarge", 63770, 501871),
        ("r7i.xlarge", 3920, 30563),
        ("r7i.4xlarge", 15890, 123832),
        ("m5.large", 1930, 7050),
        ("m5.xlarge", 3920, 14720),
        ("g4dn.xlarge", 3920, 15027),
        ("g4dn.2xlarge", 7910, 30952),
        ("Standard_E2_v4", 1900, 13641),
        ("Standard_E4s_v3", 3860, 27711),
        ("Standard_E8s_v3", 7820, 57952),
        ("Standard_E8s_v5", 7820, 57939),
    ];

    /// Their figures fit the larger reserve of AKS before 1.29, which is not modelled.
    const OF_AN_EARLIER_AKS: [&str; 3] = ["Standard_E4s_v3", "Standard_E8s_v3", "Standard_E8s_v5"];

    #[test]
    fn real_nodes_are_near_the_estimate_and_never_above_its_margin() {
        for &(name, millicores, mebibytes) in REAL_NODES {
            let Allocatable { likely, most } = Machine::named(name).unwrap().estimate(None);
            let memory = Quantity::mebibytes(mebibytes);

            assert_eq!(likely[0].1.millis(), millicores.into(), "{name}");
            assert!(memory <= most[1].1, "{name}");
            if !OF_AN_EARLIER_AKS.contains(&name) {
                assert!(
                    (100..=101).contains(&likely[1].1.percent_of(memory).unwrap()),
                    "{name}"
                );
            }
        }
    }
}
