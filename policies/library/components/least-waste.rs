heddle_sdk::export!(heddle_library::LeastWaste: Preemption);
