//! Finds the circles of a directed graph.

/// Gives each node a number that it shares with just the nodes that are in a circle with it.
///
/// This is Kosaraju's algorithm. It has no recursion, since a chain of dependencies may be long.
pub(super) fn components(edges: &[Vec<usize>]) -> Vec<usize> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&to| reversed[to].push(from));
    }

    let mut component = vec![None; edges.len()];
    for root in in_order_of_finishing(edges).into_iter().rev() {
        let mut open = vec![root];
        while let Some(node) = open.pop() {
            if component[node].is_none() {
                component[node] = Some(root);
                open.extend(&reversed[node]);
            }
        }
    }
    component.into_iter().flatten().collect()
}

fn in_order_of_finishing(edges: &[Vec<usize>]) -> Vec<usize> {
    let mut finished = Vec::new();
    let mut is_seen = vec![false; edges.len()];

    for root in 0..edges.len() {
        let mut path = Vec::new();
        if !std::mem::replace(&mut is_seen[root], true) {
            path.push((root, edges[root].iter()));
        }

        while let Some((node, targets)) = path.last_mut() {
            match targets.find(|&&next| !is_seen[next]) {
                Some(&next) => {
                    is_seen[next] = true;
                    path.push((next, edges[next].iter()));
                }
                None => {
                    finished.push(*node);
                    path.pop();
                }
            }
        }
    }
    finished
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_nodes_that_reach_each_other_share_a_component() {
        let found = components(&[vec![1], vec![2], vec![1, 3], vec![], vec![3, 0]]);

        assert_eq!(found[1], found[2]);
        for (one, other) in [(0, 1), (2, 3), (0, 4), (3, 4)] {
            assert_ne!(found[one], found[other]);
        }
    }
}
