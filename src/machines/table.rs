//! The table of machine types. `types.tsv` names its sources and their dates.

use std::str::FromStr;
use std::sync::LazyLock;

use crate::spelling;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    Eks,
    Gke,
    Aks,
}

impl Provider {
    /// The label that holds the name of a node's pool.
    pub fn pool_label(self) -> &'static str {
        match self {
            Self::Eks => "eks.amazonaws.com/nodegroup",
            Self::Gke => "cloud.google.com/gke-nodepool",
            Self::Aks => "kubernetes.azure.com/agentpool",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Machine {
    pub provider: Provider,
    pub name: &'static str,
    pub cpus: i64,
    pub mebibytes: i64,
    pub gpus: i64,
    /// How many pods its network interfaces have addresses for. Only EKS is bound by that.
    pub addresses: i64,
    pub architecture: &'static str,
}

static MACHINES: LazyLock<Vec<Machine>> = LazyLock::new(|| {
    include_str!("types.tsv")
        .lines()
        .filter_map(Machine::of_row)
        .collect()
});

impl Machine {
    fn of_row(row: &'static str) -> Option<Self> {
        let mut cells = row.split('\t');
        let provider = match cells.next()? {
            "eks" => Provider::Eks,
            "gke" => Provider::Gke,
            "aks" => Provider::Aks,
            _ => return None,
        };

        Some(Self {
            provider,
            name: cells.next()?,
            cpus: cells.next()?.parse().ok()?,
            mebibytes: cells.next()?.parse().ok()?,
            gpus: cells.next()?.parse().ok()?,
            addresses: cells.next()?.parse().ok()?,
            architecture: cells.next()?,
        })
    }

    /// Azure takes a name in any case.
    pub fn named(name: &str) -> Option<Self> {
        let mut all = MACHINES.iter().copied();
        all.find(|machine| machine.name.eq_ignore_ascii_case(name))
    }

    /// The labels that every node of this type has.
    pub fn labels(self) -> [(&'static str, &'static str); 3] {
        [
            ("node.kubernetes.io/instance-type", self.name),
            ("beta.kubernetes.io/instance-type", self.name),
            ("kubernetes.io/arch", self.architecture),
        ]
    }
}

impl FromStr for Machine {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        const MOST_SUGGESTED: usize = 3;

        Self::named(name).ok_or_else(|| {
            let names = MACHINES.iter().map(|machine| machine.name);
            format!(
                "`{name}` is no machine type of EKS, GKE or AKS that rolllint knows. The nearest \
                 are {}. You can also give its size, as in cpu=4,memory=16Gi",
                spelling::closest(name, names, MOST_SUGGESTED).join(", ")
            )
        })
    }
}
