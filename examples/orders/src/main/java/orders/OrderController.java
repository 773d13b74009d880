package orders;

import org.springframework.http.HttpStatus;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class OrderController {

    private final Orders orders;

    OrderController(Orders orders) {
        this.orders = orders;
    }

    record NewOrder(String customer, String product) {}

    @PostMapping("/orders")
    @ResponseStatus(HttpStatus.CREATED)
    Order place(@RequestBody NewOrder order) {
        if (!StringUtils.hasText(order.customer()) || !StringUtils.hasText(order.product())) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "An order needs a customer and a product.");
        }
        return orders.place(order.customer(), order.product());
    }

    @PostMapping("/orders/{id}/payment")
    Order pay(@PathVariable long id) {
        return orders.pay(id);
    }

    @GetMapping("/orders/{id}")
    Order find(@PathVariable long id) {
        return orders.find(id);
    }
}
