//! ampsim as a library: what one join costs under two primary indexes, as the system grows.

use ampsim::{Config, Error, System};

fn main() -> Result<(), Error> {
    println!("AMPs  orders hashed on  rows moved  messages");
    for amps in [4, 64, 1024] {
        for index in ["id", "customer_id"] {
            let mut session =
                System::new(Config::default().amps(amps).profile("teradata"))?.session();
            for sql in [
                "CREATE TABLE customer (id INTEGER NOT NULL) UNIQUE PRIMARY INDEX (id)",
                &format!(
                    "CREATE TABLE orders (id INTEGER, customer_id INTEGER) PRIMARY INDEX ({index})"
                ),
                "INSERT INTO customer SELECT n FROM generate_series(1, 10000) AS g (n)",
                "INSERT INTO orders SELECT n, RANDOM(1, 10000) FROM generate_series(1, 20000) \
                 AS g (n)",
            ] {
                session.execute(sql).into_result()?;
            }
            let join = "SELECT COUNT(*) FROM orders JOIN customer ON customer.id = customer_id";
            let cost = *session.execute(join).into_result()?.counters();
            println!("{amps:>4}  {index:<16}  {:>10}  {:>8}", cost.rows_moved, cost.messages);
        }
    }
    Ok(())
}
