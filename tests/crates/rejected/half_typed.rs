use anyprof::profile;

pub struct Grid;

#[profile]
pub fn function(grid: Grid) {
    let cells = grid.; // error: unexpected token
}

#[profile]
impl Grid {
    pub async fn method(&self) {
        let rows = ; // error: expected expression
    }

    pub fn whole(&self) {}
}

pub async fn the_items_are_still_there() {
    function(Grid);
    Grid.method().await;
    Grid.whole();
}
