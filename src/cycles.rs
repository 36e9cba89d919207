//! Finds cycles without recursion, so that a chain of any length is safe.

/// An edge that closes a cycle.
#[derive(Debug, PartialEq)]
pub struct BackEdge {
    pub from: usize,
    /// Its position among the edges of `from`.
    pub edge: usize,
    /// The number of nodes on the cycle.
    pub length: usize,
}

/// `edges[n]` lists the nodes that node `n` points to. Without the edges returned, the graph has no cycle.
pub fn back_edges(edges: &[Vec<usize>]) -> Vec<BackEdge> {
    #[derive(Clone, Copy)]
    enum Visit {
        Never,
        AtDepth(usize),
        Done,
    }
    let (mut visits, mut found) = (vec![Visit::Never; edges.len()], Vec::new());
    for start in 0..edges.len() {
        let mut path = Vec::from_iter(matches!(visits[start], Visit::Never).then_some((start, 0)));
        while let Some((node, edge)) = path.pop() {
            let Some(&next) = edges[node].get(edge) else {
                visits[node] = Visit::Done;
                continue;
            };
            visits[node] = Visit::AtDepth(path.len());
            path.push((node, edge + 1));
            match visits.get(next) {
                Some(Visit::Never) => path.push((next, 0)),
                Some(Visit::AtDepth(depth)) => found.push(BackEdge { from: node, edge, length: path.len() - depth }),
                _ => {}
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cycle_is_closed_by_one_edge() {
        let diamond_then_loops = [vec![1, 2], vec![3], vec![3], vec![4], vec![3], vec![5]];
        let expected = [BackEdge { from: 4, edge: 0, length: 2 }, BackEdge { from: 5, edge: 0, length: 1 }];
        assert_eq!(back_edges(&diamond_then_loops), expected);
    }
}
