//! How near the optimizer's row estimates are to the truth, over the join steps of TPC-H at scale
//! 1.

use ampsim::{Config, JoinMethod, System, tpch};

fn main() {
    let mut session =
        System::new(Config::default()).expect("the default configuration is valid").session();
    tpch::create(&mut session, 1.0, |_| {}).expect("TPC-H loads");
    let (mut errors, mut largest_product) = (Vec::new(), 0);
    for number in tpch::QUERIES {
        let sql = tpch::query(number, 1.0).expect("the query exists");
        let outcome = session.execute(&sql).into_result().expect("the query runs");
        let steps: Vec<_> = outcome.steps().collect();
        for step in steps.iter().filter(|step| step.join_method().is_some()) {
            let [estimated, actual] =
                [step.estimated_rows(), step.rows()].map(|rows| rows.unwrap_or(0).max(1) as f64);
            let error = (estimated / actual).max(actual / estimated);
            if error > 10.0 {
                println!("Q{number}: {}: estimated {estimated}, actual {actual}", step.summary());
            }
            errors.push(error);
            if step.join_method() == Some(JoinMethod::Product) {
                let smaller = step.inputs().iter().filter_map(|input| steps[*input].rows()).min();
                largest_product = largest_product.max(smaller.unwrap_or(u64::MAX));
            }
        }
    }
    errors.sort_by(f64::total_cmp);
    let (median, ninetieth) = (errors[errors.len() / 2], errors[errors.len() * 9 / 10]);
    println!(
        "{} join steps: median error {median:.2} times, 90th percentile {ninetieth:.2} times",
        errors.len()
    );
    println!("the smaller input of a product join has at most {largest_product} rows");
}
