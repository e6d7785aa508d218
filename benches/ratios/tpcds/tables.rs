//! TPC-DS's 24 tables: their rows from the `tpcdsgen` crate, their columns' types and their primary
//! indexes.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use tpcdsgen::config::{Session, SessionBuilder, Table as Generated};
use tpcdsgen::csv::{self, CsvRow};
use tpcdsgen::row;

pub struct Table {
    pub name: &'static str,
    /// The primary key, which is also the primary index.
    key: &'static str,
    header: fn() -> &'static str,
    write_rows: fn(Session, &mut dyn Write),
}

macro_rules! tables {
    ($($name:literal $key:literal $counted:ident $generator:ident $line:ident)*) => {
        [$(Table {
            name: $name,
            key: $key,
            header: csv::$line::header,
            write_rows: |session, file| {
                let count = session.get_scaling().get_row_count(Generated::$counted);
                for row in row::$generator::new(session, count) {
                    writeln!(file, "{}", unpadded(csv::$line::new(&row).to_string())).expect("the disk has room");
                }
            },
        }),*]
    };
}

/// A description may end in a blank, which DuckDB would count in comparing and Teradata does not.
fn unpadded(line: String) -> String {
    if line.contains('"') { line.replace(" \"", "\"") } else { line }
}

/// Returns are drawn from the sales, so their generators are given the count of those.
pub static TABLES: [Table; 24] = tables!(
    "call_center" "cc_call_center_sk" CallCenter CallCenterRowGenerator CallCenterCsv
    "catalog_page" "cp_catalog_page_sk" CatalogPage CatalogPageRowGenerator CatalogPageCsv
    "catalog_returns" "cr_item_sk, cr_order_number"
        CatalogSales CatalogReturnsRowGenerator CatalogReturnsCsv
    "catalog_sales" "cs_item_sk, cs_order_number"
        CatalogSales CatalogSalesRowGenerator CatalogSalesCsv
    "customer" "c_customer_sk" Customer CustomerRowGenerator CustomerCsv
    "customer_address" "ca_address_sk"
        CustomerAddress CustomerAddressRowGenerator CustomerAddressCsv
    "customer_demographics" "cd_demo_sk"
        CustomerDemographics CustomerDemographicsRowGenerator CustomerDemographicsCsv
    "date_dim" "d_date_sk" DateDim DateDimRowGenerator DateDimCsv
    "household_demographics" "hd_demo_sk"
        HouseholdDemographics HouseholdDemographicsRowGenerator HouseholdDemographicsCsv
    "income_band" "ib_income_band_sk" IncomeBand IncomeBandRowGenerator IncomeBandCsv
    "inventory" "inv_date_sk, inv_item_sk, inv_warehouse_sk"
        Inventory InventoryRowGenerator InventoryCsv
    "item" "i_item_sk" Item ItemRowGenerator ItemCsv
    "promotion" "p_promo_sk" Promotion PromotionRowGenerator PromotionCsv
    "reason" "r_reason_sk" Reason ReasonRowGenerator ReasonCsv
    "ship_mode" "sm_ship_mode_sk" ShipMode ShipModeRowGenerator ShipModeCsv
    "store" "s_store_sk" Store StoreRowGenerator StoreCsv
    "store_returns" "sr_item_sk, sr_ticket_number"
        StoreSales StoreReturnsRowGenerator StoreReturnsCsv
    "store_sales" "ss_item_sk, ss_ticket_number" StoreSales StoreSalesRowGenerator StoreSalesCsv
    "time_dim" "t_time_sk" TimeDim TimeDimRowGenerator TimeDimCsv
    "warehouse" "w_warehouse_sk" Warehouse WarehouseRowGenerator WarehouseCsv
    "web_page" "wp_web_page_sk" WebPage WebPageRowGenerator WebPageCsv
    "web_returns" "wr_item_sk, wr_order_number" WebSales WebReturnsRowGenerator WebReturnsCsv
    "web_sales" "ws_item_sk, ws_order_number" WebSales WebSalesRowGenerator WebSalesCsv
    "web_site" "web_site_sk" WebSite WebSiteRowGenerator WebSiteCsv
);

/// The endings of the names of columns of each type. Any other column is text.
const TYPES: [(&str, &str); 4] = [
    ("VARCHAR(200)", "street_number suite_number"),
    ("DATE", "_date"),
    (
        "INTEGER",
        "_sk _number _quantity _on_hand _count _seq _bound _estimate _employees _sq_ft _space \
         _target _mkt_id _market_id _division _division_id _company _company_id _brand_id \
         _class_id _category_id _manufact_id _manager_id birth_day birth_month birth_year d_year \
         fy_year _dow _moy _dom _qoy _ly _lq t_time t_hour t_minute t_second",
    ),
    (
        "DECIMAL(7,2)",
        "_price _cost _amt _amount _tax _paid _ship _profit _loss _fee _cash _charge _credit \
         _offset centage",
    ),
];

fn column_type(name: &str) -> &'static str {
    let fits = |endings: &str| endings.split_whitespace().any(|ending| name.ends_with(ending));
    TYPES.iter().find(|(_, endings)| fits(endings)).map_or("VARCHAR(200)", |(ty, _)| ty)
}

impl Table {
    fn column_names(&self) -> impl Iterator<Item = &'static str> {
        (self.header)().split(',')
    }

    /// The columns as CREATE TABLE lists them, with `text_attribute` after each type of text.
    pub fn columns(&self, text_attribute: &str) -> String {
        let column = |name| match column_type(name) {
            text if text.starts_with("VARCHAR") => format!("{name} {text}{text_attribute}"),
            other => format!("{name} {other}"),
        };
        self.column_names().map(column).collect::<Vec<_>>().join(", ")
    }

    pub fn definition(&self) -> String {
        let (name, key, columns) = (self.name, self.key, self.columns(" CASESPECIFIC"));
        format!("CREATE MULTISET TABLE {name} ({columns}) UNIQUE PRIMARY INDEX ({key})")
    }

    /// Statistics on every column, and on a key of several.
    pub fn collect_statistics(&self) -> String {
        let key = self.key.contains(',').then_some(self.key);
        let targets = self.column_names().chain(key).map(|columns| format!("COLUMN ({columns})"));
        format!("COLLECT STATISTICS {} ON {}", targets.collect::<Vec<_>>().join(", "), self.name)
    }

    /// Writes the rows as CSV with a header.
    pub fn write_text(&self, scale: f64, folder: &Path) -> PathBuf {
        let session = SessionBuilder::new().with_scale_factor(scale).build();
        let path = folder.join(self.name).with_extension("csv");
        let mut file = BufWriter::new(File::create(&path).expect("the folder is writable"));
        writeln!(file, "{}", (self.header)()).expect("the disk has room");
        (self.write_rows)(session.expect("the generator takes the scale"), &mut file);
        file.flush().expect("the disk has room");
        path
    }
}
