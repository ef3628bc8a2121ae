heddle_sdk::export!(heddle_capacity::Capacity: Preemption);
