//! The operations on a GPU, each as a few kernels that Burn chains with the rest.

use burn::tensor::Tensor;
use plonge_kernels::{
    Addends, Attention, CubeTensor, Dropout, Formula, Function, Groups, Pairs, Plan, Reduction, SentPlan, Side, Term,
    column_sums, complex_gradients, normalise_gradient, of_all_pairs, of_pairs, products_with_bias, row_pair_gradients,
    total_gradients,
};

use super::pattern::{Pairing, Pattern};
use crate::gpu::{differentiable, raw, send, tensor};
use crate::host::indices;

fn transposed(matrix: &CubeTensor) -> CubeTensor {
    raw(tensor(matrix.clone()).transpose())
}

fn height(matrix: &CubeTensor) -> usize {
    matrix.meta.shape()[0]
}

fn plain(formula: Formula) -> Reduction {
    Reduction { formula, bias: None, mask: None, neutral: f32::MIN }
}

/// The term, summed over the columns of each query and each of its candidates.
pub fn pair_terms(inputs: [Tensor<2>; 2], pairing: Pairing, term: Term) -> Tensor<2> {
    let [queries, candidates] = inputs.each_ref().map(|input| input.dims()[0]);
    if pairing == Pairing::Own {
        return within_groups(inputs, Groups { owners: 1, items: candidates / queries }, term);
    }
    differentiable(inputs, |[a, b]| {
        (of_all_pairs(&a, &b, term), move |gradient: CubeTensor| match term {
            Term::Product => product_gradients([&a, &b], &gradient),
            _ => pair_gradients(Groups { owners: queries, items: candidates }, [&a, &b], &gradient, term),
        })
    })
}

fn product_gradients([a, b]: [&CubeTensor; 2], gradient: &CubeTensor) -> [CubeTensor; 2] {
    [(gradient, b), (&transposed(gradient), a)]
        .map(|(weights, others)| of_all_pairs(weights, &transposed(others), Term::Product))
}

/// Like [`pair_terms`], with a row for each owner and a column for each item of its group.
fn within_groups(inputs: [Tensor<2>; 2], groups: Groups, term: Term) -> Tensor<2> {
    differentiable(inputs, |[a, b]| {
        (of_pairs(&a, &b, Pairs::Grouped(groups), term), move |gradient| {
            pair_gradients(groups, [&a, &b], &gradient, term)
        })
    })
}

fn pair_gradients(groups: Groups, [a, b]: [&CubeTensor; 2], gradient: &CubeTensor, term: Term) -> [CubeTensor; 2] {
    if groups.owners == 1 && groups.items == 1 {
        return row_pair_gradients(a, b, gradient, term);
    }
    [groups.sum(Side::Owners, Some((a, term)), b, gradient), groups.sum(Side::Items, Some((b, term)), a, gradient)]
}

/// `x` times the transpose of the weights, plus the bias.
pub fn linear(inputs: [Tensor<2>; 3]) -> Tensor<2> {
    differentiable(inputs, |[x, weights, bias]| {
        (products_with_bias(&x, &weights, &bias), move |gradient: CubeTensor| {
            let [of_x, of_weights] = product_gradients([&x, &weights], &gradient);
            [of_x, of_weights, column_sums(&gradient)]
        })
    })
}

pub fn normalise(x: Tensor<2>, epsilon: f32) -> Tensor<2> {
    differentiable([x], |[x]| {
        let normal = plonge_kernels::normalise(&x, epsilon);
        (normal[0].clone(), move |gradient| [normalise_gradient(&normal, &gradient)])
    })
}

pub fn attention(inputs: [Tensor<2>; 3], attention: Attention) -> Tensor<2> {
    differentiable(inputs, |inputs| {
        let [mixed, weights] = attention.forward(&inputs);
        (mixed, move |gradient| attention.backward(&inputs, &weights, &gradient))
    })
}

/// A pattern on the device, with the plans for summing on each side.
struct SentPattern {
    owners: CubeTensor,
    items: CubeTensor,
    by_owner: SentPlan,
    by_item: SentPlan,
    weights: CubeTensor,
}

impl SentPattern {
    fn new(pattern: &Pattern, [owners, items]: [usize; 2], weights: &[f32], like: &CubeTensor) -> Self {
        let owner_of_pair = pattern.owners();
        let (a, b) = rayon::join(|| Plan::new(&owner_of_pair, owners), || Plan::new(pattern.items(), items));
        let weights = bytemuck::cast_slice(weights);
        let [owners, items, weights, a_pairs, a_parts, a_rows, b_pairs, b_parts, b_rows] = send(
            like,
            [&owner_of_pair, pattern.items(), weights, &a.pairs, &a.parts, &a.rows, &b.pairs, &b.parts, &b.rows],
        );
        let by_owner = SentPlan { pairs: a_pairs, parts: a_parts, rows: a_rows };
        let by_item = SentPlan { pairs: b_pairs, parts: b_parts, rows: b_rows };
        Self { owners, items, by_owner, by_item, weights }
    }

    fn collect(&self, items: &CubeTensor, weights: &CubeTensor) -> CubeTensor {
        self.by_owner.sum(std::slice::from_ref(items), Some(&self.items), Some(weights))
    }

    fn spread(&self, owners: &CubeTensor, weights: &CubeTensor) -> CubeTensor {
        self.by_item.sum(std::slice::from_ref(owners), Some(&self.owners), Some(weights))
    }
}

pub fn listed_dots(inputs: [Tensor<2>; 2], pattern: &Pattern) -> Tensor<2> {
    differentiable(inputs, |[a, b]| {
        let sent = SentPattern::new(pattern, [height(&a), height(&b)], &[], &a);
        let dots = of_pairs(&a, &b, Pairs::Listed { owners: &sent.owners, items: &sent.items }, Term::Product);
        (dots, move |gradient| [sent.collect(&b, &gradient), sent.spread(&a, &gradient)])
    })
}

pub fn listed_sums(items: Tensor<2>, owners: usize, pattern: &Pattern, weights: &[f32]) -> Tensor<2> {
    differentiable([items], |[items]| {
        let sent = SentPattern::new(pattern, [owners, height(&items)], weights, &items);
        (sent.collect(&items, &sent.weights), move |gradient| [sent.spread(&gradient, &sent.weights)])
    })
}

/// Burn's own gradient of this gives each column one thread that walks all the ids.
pub fn select_rows(x: Tensor<2>, ids: &[u32]) -> Tensor<2> {
    let plan = Plan::new(ids, x.dims()[0]);
    let device = x.device().inner();
    differentiable([x], |[x]| {
        let [_, pairs, parts, rows] = send(&x, [ids, &plan.pairs, &plan.parts, &plan.rows]);
        let sent = SentPlan { pairs, parts, rows };
        (raw(tensor(x).select(0, indices(ids, &device))), move |gradient| [sent.sum(&[gradient], None, None)])
    })
}

/// `mask` has the id of each column, and the id that each row leaves out.
pub fn reduce(
    x: Tensor<2>,
    formula: Formula,
    bias: Option<&[f32]>,
    mask: Option<[&[u32]; 2]>,
    neutral: f32,
) -> Tensor<2> {
    differentiable([x], |[x]| {
        let mut reduction = Reduction { neutral, ..plain(formula) };
        if let Some([ids, left_out]) = mask {
            let [sent_bias, ids, left_out] = send(&x, [bytemuck::cast_slice(bias.unwrap_or_default()), ids, left_out]);
            reduction.bias = bias.map(|_| sent_bias);
            reduction.mask = Some([ids, left_out]);
        }
        let result = reduction.forward(&x);
        (result.clone(), move |gradient| [reduction.backward(&x, &result, &gradient)])
    })
}

/// `[1, 1]`, from matrices with their formulas and weights.
pub fn total<const N: usize>(terms: [(Tensor<2>, Formula, f32); N]) -> Tensor<2> {
    differentiable(terms.each_ref().map(|(values, ..)| values.clone()), |_| {
        let all = terms.map(|(values, formula, weight)| Addends { values: raw(values), formula, weight });
        (plonge_kernels::total(&all), move |gradient| total_gradients(&all, &gradient))
    })
}

/// A row or a column repeated, with a gradient in which no thread walks a whole column.
pub fn broadcast(x: Tensor<2>, dims: [usize; 2]) -> Tensor<2> {
    if x.dims() == dims {
        return x;
    }
    let own = x.dims();
    differentiable([x], |[x]| {
        (raw(tensor(x).expand(dims)), move |gradient| {
            let gradient = if own[1] < dims[1] { plain(Formula::Sum).forward(&gradient) } else { gradient };
            [if own[0] < dims[0] { column_sums(&gradient) } else { gradient }]
        })
    })
}

pub fn function(x: Tensor<2>, function: Function, constants: [f32; 2]) -> Tensor<2> {
    differentiable([x], |[x]| {
        (function.of(constants, &x, None), move |gradient| [function.of(constants, &x, Some(&gradient))])
    })
}

pub fn logistic(x: Tensor<2>, weights: &[f32]) -> Tensor<2> {
    differentiable([x], |[x]| {
        let [weights] = send(&x, [bytemuck::cast_slice(weights)]);
        (plonge_kernels::logistic(&x, &weights, None), move |gradient| {
            [plonge_kernels::logistic(&x, &weights, Some(&gradient))]
        })
    })
}

pub fn dropout(x: Tensor<2>, dropout: Dropout) -> Tensor<2> {
    differentiable([x], |[x]| (dropout.of(&x), move |gradient| [dropout.of(&gradient)]))
}

/// `sign` multiplies the imaginary parts of the second input.
pub fn complex_product(inputs: [Tensor<2>; 2], sign: f32) -> Tensor<2> {
    differentiable(inputs, |[a, b]| {
        (plonge_kernels::complex_product(&a, &b, sign), move |gradient| complex_gradients(&a, &b, sign, &gradient))
    })
}
