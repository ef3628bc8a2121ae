use heddle_sdk::ContainerId;

/// A set of containers in which each keeps its place, so that taking one out touches no other.
#[derive(Clone, Default)]
pub struct Roster {
    /// Zero, which no container has, marks a vacant place.
    places: Vec<ContainerId>,
    vacant: Vec<u32>,
}

impl Roster {
    #[inline]
    pub fn insert(&mut self, id: ContainerId) -> u32 {
        let Some(place) = self.vacant.pop() else {
            self.places.push(id);
            return self.places.len() as u32 - 1;
        };
        self.places[place as usize] = id;
        place
    }

    #[inline]
    pub fn remove(&mut self, place: u32) {
        self.places[place as usize] = ContainerId(0);
        self.vacant.push(place);
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = ContainerId> {
        self.places.iter().copied().filter(|id| id.0 != 0)
    }

    pub fn oldest_first(&self) -> Vec<ContainerId> {
        let mut ids = Vec::with_capacity(self.places.len() - self.vacant.len());
        ids.extend(self.iter());
        ids.sort_unstable();
        ids
    }
}
