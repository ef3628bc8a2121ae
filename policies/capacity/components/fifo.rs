heddle_sdk::export!(heddle_capacity::Fifo: AppOrder);
